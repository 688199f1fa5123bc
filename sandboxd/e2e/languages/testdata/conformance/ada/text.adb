-- Приветствие, 问候
with Ada.Text_IO; use Ada.Text_IO;

procedure Text is
begin
   -- COMMENT
   Put_Line ("héllo, 世界: " & Get_Line);
end Text;
