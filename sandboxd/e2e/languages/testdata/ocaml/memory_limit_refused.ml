let () = print_bytes (Bytes.create (1 lsl 50))
