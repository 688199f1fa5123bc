let () =
  let kept = ref [] in
  while true do
    kept := Array.make (1 lsl 17) 1 :: !kept
  done
