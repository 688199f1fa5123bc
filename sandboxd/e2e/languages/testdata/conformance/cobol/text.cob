*> Приветствие, 问候
*> COMMENT
identification division.
program-id. greeting.
data division.
working-storage section.
01 given pic x(80).
procedure division.
    accept given
    display "héllo, 世界: " function trim(given).
