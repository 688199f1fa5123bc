fun main() {
    println(emptyList<Int>()[3])
}
