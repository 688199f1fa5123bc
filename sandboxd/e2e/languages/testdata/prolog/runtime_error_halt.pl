:- initialization((main ; true)).

main :- throw(failed).
