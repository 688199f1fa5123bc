:- initialization(main, main).

main :- get_char(_), writeln(5).
