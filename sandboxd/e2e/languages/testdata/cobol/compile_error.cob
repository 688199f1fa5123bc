identification division.
program-id. solution.
procedure division.
    display missing.
