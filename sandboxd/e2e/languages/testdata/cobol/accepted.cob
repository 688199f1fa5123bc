identification division.
program-id. solution.
data division.
working-storage section.
01 given pic x(80).
01 a pic 9.
01 b pic 9.
procedure division.
    accept given
    unstring given delimited by space into a b
    compute a = a + b
    display a.
