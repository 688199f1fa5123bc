import java.io.{PrintWriter, RandomAccessFile}
import scala.io.{Source, StdIn}
import scala.util.{Try, Using}

object Main {
  def numbers(line: String): Array[Int] = line.trim.split(" ").map(_.toInt)

  def depth(n: Int): Int = if (n == 0) 0 else depth(n - 1) + 1

  def fail(): Unit = {
    println(5)
    println(List.empty[Int].head)
  }

  def inThread(body: => Unit): Unit = {
    val thread = new Thread(null, () => body, "solver", 1 << 28)
    thread.start()
    thread.join()
  }

  def write(name: String, line: Any): Unit = Using.resource(new PrintWriter(name))(_.println(line))

  def main(args: Array[String]): Unit = args(0) match {
    case "flood" =>
      print("1234567\n" * StdIn.readInt())
      sys.exit(0)
    case "sum" => println(Iterator.fill(StdIn.readInt())(StdIn.readLong()).sum)
    case "reopen" =>
      val line = Source.fromFile("/dev/stdin").getLines().next()
      for (_ <- 1 to 2) write("/dev/stdout", line)
    case "recurse" => println(depth(StdIn.readInt()))
    case "recurse_thread" => inThread(println(depth(StdIn.readInt())))
    case "churn" =>
      println((0 until StdIn.readInt()).foldLeft(List.empty[Int])((chain, i) => i :: (if (i % 10000 == 0) Nil else chain)).head + 1)
    case "files" => write("output.txt", numbers(Source.fromFile("input.txt").mkString).sum)
    case "update" => println(numbers(new RandomAccessFile("input.txt", "rw").readLine()).sum)
    case "thread_error" => inThread(fail())
    case "thread_memory" =>
      inThread {
        println(5)
        println(new Array[Long](2000000000).length)
      }
    case "caught" => Try(fail()).failed.foreach(_.printStackTrace())
    case "garbage" =>
      val sizes = numbers(StdIn.readLine())
      val ring = new Array[Array[Int]](sizes(0) * 64)
      for (i <- 0 until sizes.sum * 64) {
        ring(i % ring.length) = new Array[Int](4096)
        java.util.Arrays.fill(ring(i % ring.length), i)
      }
      println("ok")
    case "array" =>
      java.util.Arrays.fill(new Array[Int](numbers(StdIn.readLine())(0) << 18), 1)
      println("ok")
  }
}
