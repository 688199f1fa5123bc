program solution;
uses math, sysutils;
var a, b: longint;
begin
  readln(a, b);
  writeln(inttostr(max(a * b, 0)))
end.
