object Solution {
  def main(args: Array[String]): Unit = {
    val numbers = scala.io.StdIn.readLine().trim.split(" ").map(_.toInt)
    println(numbers.reduce(_ * _))
  }
}
