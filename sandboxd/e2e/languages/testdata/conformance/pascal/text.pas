{ Приветствие, 问候 }
uses Math;
var line: string;
begin
  // COMMENT
  readln(line);
  writeln('héllo, 世界: ', line)
end.
