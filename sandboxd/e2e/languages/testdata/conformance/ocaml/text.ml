(* Приветствие, 问候 *)
let greeting = "héllo, 世界: "

(* COMMENT *)
let () = Scanf.scanf "%[^\n]" (Printf.printf "%s%s\n" greeting)
