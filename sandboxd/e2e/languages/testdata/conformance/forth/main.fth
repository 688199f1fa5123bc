create line 100 allot
create ring 10000 cells allot
: next-line ( file -- address length ) line 100 rot read-line throw drop line swap ;
: numbers ( file -- numbers ) next-line evaluate ;
: opened ( address length mode -- file ) open-file throw ;
: save ( text length name length -- ) w/o create-file throw dup >r write-line throw r> close-file throw ;

: flood stdin numbers 0 do ." 1234567" cr loop bye ;
: sum 0 stdin numbers 0 do stdin numbers + loop . ;
: reopen s" /dev/stdin" r/o opened next-line 2 0 do 2dup s" /dev/stdout" save loop 2drop ;
: deep ( n -- n ) dup if 1- recurse 1+ then ;
: churn
  ring 10000 cells erase
  stdin numbers dup 0 do
    ring i 10000 mod cells + dup @ free throw 32 allocate throw swap !
  loop . ;
: files s" input.txt" r/o opened numbers + 0 <# #s #> s" output.txt" save ;
: update s" input.txt" r/w opened numbers + . ;
: fail true abort" six" ;
: caught ['] fail catch if s" failed" stderr write-line throw then 5 . ;
: recurse stdin numbers deep . ;

next-arg evaluate
