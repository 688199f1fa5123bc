fun hoard kept = hoard (Array.array (100000, 1) :: kept) + length kept
val _ = hoard []
