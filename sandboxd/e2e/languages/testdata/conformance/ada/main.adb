with Ada.Command_Line;
with Ada.Exceptions;
with Ada.Integer_Text_IO; use Ada.Integer_Text_IO;
with Ada.Text_IO;         use Ada.Text_IO;
with Ada.Unchecked_Deallocation;
with GNAT.OS_Lib;

procedure Main is
   Program : constant String := Ada.Command_Line.Argument (1);

   function Number (File : File_Type := Standard_Input) return Integer is
      N : Integer;
   begin
      Get (File, N);
      return N;
   end Number;

   procedure Print (N : Integer) is
   begin
      Put (N, 0);
      New_Line;
      Flush;
   end Print;

   function Depth (N : Integer) return Integer is
      Step : Integer := 1 with Volatile;
      Below : constant Integer := (if N = 1 then 0 else Depth (N - 1));
   begin
      return Below + Step;
   end Depth;

   procedure Fail is
   begin
      Print (5);
      Print (Integer'Value (Program));
   end Fail;

   procedure Exhaust is
      type Cells is array (Long_Integer range <>) of Character;
      Huge : access Cells with Volatile;
   begin
      Print (5);
      Huge := new Cells (1 .. 2**40);
   end Exhaust;

   procedure Churn is
      type Node;
      type Link is access Node;
      type Node is record
         Next : Link;
      end record;
      procedure Free is new Ada.Unchecked_Deallocation (Node, Link);
      N : constant Integer := Number;
      Head, Old : Link;
   begin
      for I in 1 .. N loop
         Head := new Node'(Next => Head);
         while I mod 10_000 = 0 and Head /= null loop
            Old := Head;
            Head := Head.Next;
            Free (Old);
         end loop;
      end loop;
      Print (N);
   end Churn;

   task type Worker with Storage_Size => 256 * 2**20;
   task body Worker is
   begin
      if Program = "recurse_thread" then
         Print (Depth (Number));
      elsif Program = "thread_error" then
         Fail;
      else
         Exhaust;
      end if;
   end Worker;

   Source, Target : File_Type;
   Sum : Integer := 0;
begin
   if Program = "flood" then
      for I in 1 .. Number loop
         Put_Line ("1234567");
      end loop;
      Flush;
      GNAT.OS_Lib.OS_Exit (0);
   elsif Program = "sum" then
      for I in 1 .. Number loop
         Sum := Sum + Number;
      end loop;
      Print (Sum);
   elsif Program = "reopen" then
      Open (Source, In_File, "/dev/stdin");
      declare
         Line : constant String := Get_Line (Source);
      begin
         for I in 1 .. 2 loop
            Create (Target, Out_File, "/dev/stdout");
            Put_Line (Target, Line);
            Close (Target);
         end loop;
      end;
   elsif Program = "recurse" then
      Print (Depth (Number));
   elsif Program = "churn" then
      Churn;
   elsif Program = "files" then
      Open (Source, In_File, "input.txt");
      Create (Target, Out_File, "output.txt");
      Put (Target, Number (Source) + Number (Source), 0);
      Close (Target);
   elsif Program = "update" then
      -- GNAT opens a file for update in order to append to it.
      Open (Source, Append_File, "input.txt");
      Reset (Source, In_File);
      Print (Number (Source) + Number (Source));
   elsif Program = "caught" then
      begin
         Fail;
      exception
         when Error : Constraint_Error =>
            Put_Line (Standard_Error, Ada.Exceptions.Exception_Information (Error));
      end;
   else
      declare
         Thread : Worker;
      begin
         null;
      end;
   end if;
end Main;
