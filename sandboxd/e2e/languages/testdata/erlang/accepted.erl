-module(solution).
-export([main/0]).

main() ->
    {ok, [A, B]} = io:fread("", "~d~d"),
    io:format("~b~n", [A + B]).
