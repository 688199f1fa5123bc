/** Приветствие, 问候 */
@main def greet(): Unit = {
  // COMMENT
  println("héllo, 世界: " + scala.io.StdIn.readLine())
}
