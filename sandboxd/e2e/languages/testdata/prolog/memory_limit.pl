main :- grow([]).

grow(Kept) :- length(Block, 100000), grow([Block|Kept]), writeln(Kept).
