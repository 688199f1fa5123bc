identification division.
program-id. solution.
procedure division.
    call "absent".
