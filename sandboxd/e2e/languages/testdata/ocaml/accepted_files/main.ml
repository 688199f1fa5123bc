let () = Scanf.scanf " %d %d" (fun a b -> print_int (Add.both a b))
