fun number from = valOf (TextIO.scanStream (Int.scan StringCvt.DEC) from)
fun next () = number TextIO.stdIn
fun show n = print (Int.toString n ^ "\n")
fun times n action = if n = 0 then () else (action n; times (n - 1) action)
fun depth 0 = 0 | depth n = depth (n - 1) + 1
fun save name text = let val out = TextIO.openOut name in TextIO.output (out, text); TextIO.closeOut out end

fun inThread start =
  let val thread = Thread.Thread.fork (start, [])
  in while Thread.Thread.isActive thread do OS.Process.sleep (Time.fromMilliseconds 10) end

val kept = ref (Word8Array.array (0, 0w0))

val () =
  case List.last (CommandLine.arguments ()) of
    "flood" => (times (next ()) (fn _ => TextIO.output (TextIO.stdOut, "1234567\n"));
                TextIO.flushOut TextIO.stdOut;
                OS.Process.terminate OS.Process.success)
  | "sum" => let val sum = ref 0 in times (next ()) (fn _ => sum := !sum + next ()); show (!sum) end
  | "reopen" => let val line = valOf (TextIO.inputLine (TextIO.openIn "/dev/stdin"))
                in times 2 (fn _ => save "/dev/stdout" line) end
  | "recurse" => show (depth (next ()))
  | "recurse_thread" => inThread (fn () => show (depth (next ())))
  | "churn" => let val n = next () val chain = ref []
               in times n (fn i => chain := i :: (if i mod 10000 = 0 then [] else !chain)); show n end
  | "files" => let val file = TextIO.openIn "input.txt" in save "output.txt" (Int.toString (number file + number file)) end
  | "thread_error" => inThread (fn () => (show 5; raise Fail "six"))
  | "thread_memory" => inThread (fn () => (show 5; kept := Word8Array.array (valOf (Int.fromString "1099511627776"), 0w1)))
  | "caught" => ((raise Fail "six") handle error => TextIO.output (TextIO.stdErr, exnMessage error); show 5)
  | "garbage" => let val live = 64 * next () val ring = Array.array (live, !kept)
                 in times (live + 64 * next ()) (fn i => Array.update (ring, i mod live, Word8Array.array (16384, 0w1))); print "ok\n" end
  | "array" => (kept := Word8Array.array (next () * 1048576, 0w1); print "ok\n")
  | other => raise Fail other
