let number source = Scanf.bscanf source " %d" (fun n -> n)
let next () = number Scanf.Scanning.stdin
let print n = Printf.printf "%d\n%!" n
let rec depth n = if n = 0 then 0 else 1 + depth (n - 1)

let sum_of_two channel =
  let source = Scanf.Scanning.from_channel channel in
  number source + number source

let () =
  match Sys.argv.(1) with
  | "flood" ->
      for _ = 1 to next () do print_string "1234567\n" done;
      flush stdout;
      Unix._exit 0
  | "sum" ->
      let sum = ref 0 in
      for _ = 1 to next () do sum := !sum + next () done;
      print !sum
  | "reopen" ->
      let line = input_line (open_in "/dev/stdin") in
      for _ = 1 to 2 do
        let out = open_out "/dev/stdout" in
        output_string out (line ^ "\n");
        close_out out
      done
  | "recurse" -> print (depth (next ()))
  | "churn" ->
      let chain = ref [] in
      for i = 1 to next () do chain := i :: (if i mod 10000 = 0 then [] else !chain) done;
      print (List.hd !chain)
  | "files" -> Printf.fprintf (open_out "output.txt") "%d\n%!" (sum_of_two (open_in "input.txt"))
  | "update" -> print (sum_of_two (Unix.in_channel_of_descr (Unix.openfile "input.txt" [ O_RDWR ] 0)))
  | "caught" -> (
      print 5;
      try print (int_of_string "six") with e -> prerr_endline (Printexc.to_string e))
  | "garbage" ->
      let ring = Array.make (next () * 64) [||] in
      for i = 0 to Array.length ring + (next () * 64) - 1 do
        ring.(i mod Array.length ring) <- Array.make 2047 i
      done;
      print_endline "ok"
  | "array" -> if (Array.make (next () lsl 17) 1).(0) = 1 then print_endline "ok"
  | other -> failwith other
