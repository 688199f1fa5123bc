val () = raise Fail "failed"
