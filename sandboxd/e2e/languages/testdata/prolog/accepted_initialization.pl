:- use_module(library(clpfd)).
:- initialization(main).

main :- X #= 2 + 3, writeln(X).
