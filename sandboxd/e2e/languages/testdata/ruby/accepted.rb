require "prime"

a, b = gets.split.map(&:to_i)
puts a + b if Prime.prime?(a)
