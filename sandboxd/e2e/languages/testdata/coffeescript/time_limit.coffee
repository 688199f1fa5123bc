continue while true
