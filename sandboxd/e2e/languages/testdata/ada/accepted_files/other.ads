package Numbers is
   Five : constant := 5;
end Numbers;
