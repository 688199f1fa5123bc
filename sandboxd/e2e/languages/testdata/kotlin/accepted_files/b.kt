package solution

fun main() = println(down(1_000_000))
