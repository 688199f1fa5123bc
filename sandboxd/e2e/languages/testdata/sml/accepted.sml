(* The warning about this pattern is no part of the output. *)
val [SOME a, SOME b] = map Int.fromString (String.tokens Char.isSpace (TextIO.inputAll TextIO.stdIn));
print (Int.toString (a + b) ^ "\n")
