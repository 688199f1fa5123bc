with Ada.Text_IO;
with Numbers;

procedure Main is
begin
   Ada.Text_IO.Put_Line (Integer'Image (Numbers.Five));
end Main;
