object Main {
  val n: Int = "text"
}
