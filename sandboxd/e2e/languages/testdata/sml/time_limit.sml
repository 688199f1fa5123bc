val () = while true do ()
