with Ada.Integer_Text_IO; use Ada.Integer_Text_IO;

procedure Solution is
   A, B : Integer;
begin
   Get (A);
   Get (B);
   Put (A * B, Width => 0);
end Solution;
