uses sysutils;
var p: pointer;
begin
  getmem(p, int64(1) shl 50)
end.
