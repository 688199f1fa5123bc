main :- current_prolog_flag(argv, Arguments), last(Arguments, Program), run(Program).

numbers(In, Numbers) :-
    read_line_to_string(In, Line), split_string(Line, " ", "", Words), maplist(number_string, Numbers, Words).
numbers(Numbers) :- numbers(user_input, Numbers).

sum(0, Sum, Sum) :- !.
sum(N, Before, Sum) :- numbers([X]), After is Before + X, M is N - 1, sum(M, After, Sum).

depth(0, 0) :- !.
depth(N, Depth) :- M is N - 1, depth(M, Below), Depth is Below + 1.

churn(N, N, [Last|_]) :- !, writeln(Last).
churn(I, N, Chain) :- J is I + 1, ( J mod 10000 =:= 0 -> Next = [J] ; Next = [J|Chain] ), churn(J, N, Next).

replace(0, _, _) :- !.
replace(I, Size, Ring) :-
    functor(Cells, cells, 2047), Slot is I mod Size + 1, nb_linkarg(Slot, Ring, Cells),
    J is I - 1, replace(J, Size, Ring).

failing :- writeln(5), flush_output, atom_length(_, _).

% Only a detached thread reports its error.
in_thread(Goal) :-
    thread_create(Goal, Thread, [detached(true)]),
    repeat, \+ is_thread(Thread), !.

run(flood) :- numbers([N]), forall(between(1, N, _), writeln(1234567)), halt.
run(sum) :- numbers([N]), sum(N, 0, Sum), writeln(Sum).
run(reopen) :-
    open('/dev/stdin', read, In), read_line_to_string(In, Line),
    forall(between(1, 2, _), (open('/dev/stdout', write, Out), writeln(Out, Line), close(Out))).
run(recurse) :- numbers([N]), depth(N, Depth), writeln(Depth).
run(recurse_thread) :- in_thread(run(recurse)).
run(churn) :- numbers([N]), churn(0, N, []).
run(files) :-
    open('input.txt', read, In), numbers(In, [A, B]), Sum is A + B,
    tell('output.txt'), writeln(Sum), told.
run(update) :-
    open('input.txt', update, Out), close(Out),
    open('input.txt', read, In), numbers(In, [A, B]), Sum is A + B, writeln(Sum).
run(thread_error) :- in_thread(failing).
run(thread_memory) :- in_thread((writeln(5), flush_output, Size is 1 << 37, length(_, Size))).
run(caught) :- catch(failing, Error, print_message(error, Error)).
run(garbage) :-
    numbers([Live, More]), Size is Live * 64, Count is Size + More * 64,
    functor(Ring, ring, Size), replace(Count, Size, Ring), arg(1, Ring, Cells), compound(Cells), writeln(ok).
run(array) :- numbers([Live, _]), Size is Live << 17, functor(Cells, cells, Size), arg(1, Cells, ok), writeln(ok).
