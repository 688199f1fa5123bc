def down(n) = n.zero? ? 5 : down(n - 1)
puts down(500_000)
