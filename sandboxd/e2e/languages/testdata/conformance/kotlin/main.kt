import java.io.File
import java.io.RandomAccessFile
import kotlin.system.exitProcess

class Node(val value: Int, val next: Node?)

fun numbers(line: String) = line.trim().split(" ").map { it.toInt() }

fun depth(n: Int): Int = if (n == 0) 0 else depth(n - 1) + 1

fun fail() {
    println(5)
    println(IntArray(1)[2])
}

fun inThread(body: () -> Unit) = Thread(null, body, "solver", 1L shl 28).apply { start() }.join()

fun main(args: Array<String>) {
    when (args[0]) {
        "flood" -> {
            print("1234567\n".repeat(readln().toInt()))
            exitProcess(0)
        }
        "sum" -> println((1..readln().toInt()).sumOf { readln().toLong() })
        "reopen" -> {
            val line = File("/dev/stdin").bufferedReader().readLine()
            repeat(2) { File("/dev/stdout").writeText(line + "\n") }
        }
        "recurse" -> println(depth(readln().toInt()))
        "recurse_thread" -> inThread { println(depth(readln().toInt())) }
        "churn" -> {
            var chain: Node? = null
            repeat(readln().toInt()) { chain = Node(it, if (it % 10000 == 0) null else chain) }
            println(chain!!.value + 1)
        }
        "files" -> File("output.txt").writeText("${numbers(File("input.txt").readText()).sum()}\n")
        "update" -> println(numbers(RandomAccessFile("input.txt", "rw").readLine()).sum())
        "thread_error" -> inThread(::fail)
        "thread_memory" -> inThread {
            println(5)
            println(LongArray(2_000_000_000).size)
        }
        "caught" -> runCatching(::fail).onFailure { it.printStackTrace() }
        "garbage" -> {
            val (live, more) = numbers(readln())
            val ring = arrayOfNulls<IntArray>(live * 64)
            repeat((live + more) * 64) { i -> ring[i % ring.size] = IntArray(4096) { i } }
            println("ok")
        }
        "array" -> {
            IntArray(numbers(readln())[0] shl 18).fill(1)
            println("ok")
        }
        else -> error(args[0])
    }
}
