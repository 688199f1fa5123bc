identification division.
program-id. solution.
procedure division.
    perform forever continue end-perform.
