identification division.
program-id. solution.
data division.
working-storage section.
01 hoard pic x(200000000).
procedure division.
    move all "x" to hoard
    display hoard(199999999:1).
