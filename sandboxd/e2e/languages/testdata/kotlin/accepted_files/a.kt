package solution

fun down(n: Int): Int = if (n == 0) 5 else down(n - 1)
