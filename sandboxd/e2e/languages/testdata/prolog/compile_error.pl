main :- writeln(1.
