MODULE Programs;
IMPORT FIO, RndFile, WholeIO;
FROM Args IMPORT GetArg;
FROM NumberIO IMPORT CardToStr, StrToCard;
FROM Storage IMPORT ALLOCATE, DEALLOCATE;
FROM StrLib IMPORT StrEqual;
FROM libc IMPORT exit;

VAR
  program, line: ARRAY [0..99] OF CHAR;
  ring: ARRAY [0..9999] OF POINTER TO LONGINT;
  i, n, sum: CARDINAL;
  file: FIO.File;
  channel: RndFile.ChanId;
  opened: RndFile.OpenResults;

PROCEDURE Number(from: FIO.File): CARDINAL;
VAR value: CARDINAL; digit: CHAR;
BEGIN
  value := 0;
  digit := FIO.ReadChar(from);
  WHILE (digit >= "0") AND (digit <= "9") DO
    value := 10 * value + ORD(digit) - ORD("0");
    digit := FIO.ReadChar(from)
  END;
  RETURN value
END Number;

PROCEDURE Show(to: FIO.File; value: CARDINAL);
BEGIN
  CardToStr(value, 0, line);
  FIO.WriteString(to, line);
  FIO.WriteLine(to)
END Show;

PROCEDURE Depth(left: CARDINAL): CARDINAL;
VAR reached: CARDINAL;
BEGIN
  IF left = 0 THEN RETURN 0 END;
  CardToStr(Depth(left - 1) + 1, 0, line);
  StrToCard(line, reached);
  RETURN reached
END Depth;

BEGIN
  IF NOT GetArg(program, 1) THEN HALT END;
  IF StrEqual(program, "flood") THEN
    n := Number(FIO.StdIn);
    FOR i := 1 TO n DO Show(FIO.StdOut, 1234567) END;
    FIO.FlushBuffer(FIO.StdOut);
    exit(0)
  ELSIF StrEqual(program, "sum") THEN
    n := Number(FIO.StdIn);
    sum := 0;
    FOR i := 1 TO n DO INC(sum, Number(FIO.StdIn)) END;
    Show(FIO.StdOut, sum)
  ELSIF StrEqual(program, "reopen") THEN
    FIO.ReadString(FIO.OpenToRead("/dev/stdin"), line);
    FOR i := 1 TO 2 DO
      file := FIO.OpenToWrite("/dev/stdout");
      FIO.WriteString(file, line);
      FIO.WriteLine(file);
      FIO.Close(file)
    END
  ELSIF StrEqual(program, "recurse") THEN
    Show(FIO.StdOut, Depth(Number(FIO.StdIn)))
  ELSIF StrEqual(program, "churn") THEN
    n := Number(FIO.StdIn);
    FOR i := 0 TO n - 1 DO
      IF i >= 10000 THEN DISPOSE(ring[i MOD 10000]) END;
      NEW(ring[i MOD 10000])
    END;
    Show(FIO.StdOut, n)
  ELSIF StrEqual(program, "files") THEN
    file := FIO.OpenToRead("input.txt");
    sum := Number(file) + Number(file);
    file := FIO.OpenToWrite("output.txt");
    Show(file, sum);
    FIO.Close(file)
  ELSIF StrEqual(program, "update") THEN
    RndFile.OpenOld(channel, "input.txt", RndFile.read + RndFile.write + RndFile.text, opened);
    WholeIO.ReadCard(channel, n);
    WholeIO.ReadCard(channel, sum);
    Show(FIO.StdOut, n + sum)
  ELSIF StrEqual(program, "caught") THEN
    IF NOT FIO.IsNoError(FIO.OpenToRead("absent")) THEN FIO.WriteString(FIO.StdErr, "absent: cannot open") END;
    Show(FIO.StdOut, 5)
  END
END Programs.
