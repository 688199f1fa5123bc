error failed
