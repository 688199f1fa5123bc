program main;
{$mode objfpc}{$H+}
uses SysUtils;

type
  PNode = ^TNode;
  TNode = record next: PNode end;

function Depth(n: longint): longint;
begin
  if n = 0 then Depth := 0 else Depth := Depth(n - 1) + 1
end;

var
  n, i, a, b: longint;
  sum: int64;
  line: string;
  source, target: text;
  both: file of char;
  digits: array[1..3] of char;
  head, old: PNode;
begin
  case ParamStr(1) of
    'flood': begin
      readln(n);
      for i := 1 to n do writeln(1234567);
      halt
    end;
    'sum': begin
      read(n);
      for i := 1 to n do begin read(a); sum += a end;
      writeln(sum)
    end;
    'reopen': begin
      assign(source, '/dev/stdin'); reset(source);
      readln(source, line);
      for i := 1 to 2 do begin
        assign(target, '/dev/stdout'); rewrite(target);
        writeln(target, line);
        close(target)
      end
    end;
    'recurse': begin readln(n); writeln(Depth(n)) end;
    'churn': begin
      readln(n);
      for i := 1 to n do begin
        old := head; new(head); head^.next := old;
        while (i mod 10000 = 0) and (head <> nil) do begin
          old := head; head := head^.next; dispose(old)
        end
      end;
      writeln(n)
    end;
    'files': begin
      assign(input, 'input.txt'); reset(input);
      assign(output, 'output.txt'); rewrite(output);
      readln(a, b);
      writeln(a + b);
      close(output)
    end;
    'update': begin
      { Reset opens a typed file to read and write. }
      assign(both, 'input.txt'); reset(both);
      read(both, digits[1], digits[2], digits[3]);
      writeln(StrToInt(digits[1]) + StrToInt(digits[3]))
    end;
    'caught': begin
      writeln(5);
      try writeln(StrToInt('six')) except on e: EConvertError do writeln(stderr, e.ClassName, ': ', e.Message) end
    end
  end
end.
