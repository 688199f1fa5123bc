identification division.
program-id. solution.
data division.
working-storage section.
01 kept pic x(200000000).
procedure division.
    move all "x" to kept
    display kept(199999999:1).
