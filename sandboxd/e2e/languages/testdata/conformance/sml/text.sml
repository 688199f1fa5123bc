(* Приветствие, 问候 *)
(* COMMENT *)
val () = print ("h\195\169llo, \228\184\150\231\149\140: " ^ valOf (TextIO.inputLine TextIO.stdIn))
