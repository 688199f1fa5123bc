:- initialization(main).

main :- fail.
