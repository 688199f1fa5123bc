import std/[os, posix, strutils]

type Link = ref object
  next: Link

proc number(): int = stdin.readLine.parseInt

proc total(file: File): int =
  for word in file.readLine.splitWhitespace: result += word.parseInt

proc depth(n: int): int {.noinline.} =
  var one {.volatile.} = 1
  if n > 0: result = depth(n - 1) + one

proc recurse() {.thread.} = echo depth(number())

proc fail() {.thread.} =
  echo 5
  raise newException(ValueError, "six")

proc hoard() {.thread.} =
  echo 5
  echo newSeq[byte](1 shl 40).len

proc inThread(start: proc () {.thread, nimcall.}) =
  var thread: Thread[void]
  createThread(thread, start)
  joinThread(thread)

proc filled(bytes: int): seq[byte] =
  result = newSeq[byte](bytes)
  for i in countup(0, bytes - 1, 4096): result[i] = 1

proc main() =
  case paramStr(1)
  of "flood":
    stdout.write "1234567\n".repeat(number())
    stdout.flushFile
    exitnow(0)
  of "sum":
    var sum = 0
    for _ in 1 .. number(): sum += number()
    echo sum
  of "reopen":
    let line = open("/dev/stdin").readLine
    for _ in 1 .. 2: writeFile("/dev/stdout", line & "\n")
  of "recurse": recurse()
  of "recurse_thread": inThread(recurse)
  of "churn":
    var chain: Link
    let n = number()
    for i in 1 .. n: chain = Link(next: if i mod 10000 == 0: nil else: chain)
    echo n
  of "files": writeFile("output.txt", $total(open("input.txt")))
  of "update": echo total(open("input.txt", fmReadWriteExisting))
  of "thread_error": inThread(fail)
  of "thread_memory": inThread(hoard)
  of "caught":
    try: fail()
    except ValueError as error: stderr.writeLine error.msg
  of "garbage":
    let sizes = stdin.readLine.splitWhitespace
    var ring = newSeq[seq[byte]](sizes[0].parseInt * 64)
    for i in 0 ..< ring.len + sizes[1].parseInt * 64: ring[i mod ring.len] = filled(16384)
    echo "ok"
  of "array":
    if filled(stdin.readLine.splitWhitespace[0].parseInt shl 20)[0] == 1: echo "ok"

main()
