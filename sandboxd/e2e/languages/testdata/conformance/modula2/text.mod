(* Приветствие, 问候 *)
(* COMMENT *)
MODULE Greeting;
FROM StrIO IMPORT WriteString;
FROM StdIO IMPORT Read, Write;
VAR next: CHAR;
BEGIN
  WriteString("héllo, 世界: ");
  REPEAT Read(next); Write(next) UNTIL next = 12C
END Greeting.
