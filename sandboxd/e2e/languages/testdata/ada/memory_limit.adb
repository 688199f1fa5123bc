procedure Main is
   type Block is array (1 .. 262_144) of Integer;
   type Block_Access is access Block;
   Last : Block_Access with Volatile;
begin
   loop
      Last := new Block'(others => 1);
   end loop;
end Main;
