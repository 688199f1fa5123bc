/** Приветствие, 问候 */
fun main() {
    // COMMENT
    println("héllo, 世界: " + readln())
}
