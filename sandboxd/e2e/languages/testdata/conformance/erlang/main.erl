-module(main).
-export([main/1]).

main([Program]) -> run(list_to_atom(Program)).

run(flood) -> io:put_chars(binary:copy(<<"1234567\n">>, number())), halt(0);
run(sum) ->
    io:setopts([binary]),
    {ok, Text} = file:read(standard_io, 1 bsl 24),
    show(lists:sum([binary_to_integer(Line) || Line <- tl(binary:split(Text, <<"\n">>, [global, trim]))]));
run(reopen) ->
    {ok, In} = file:open("/dev/stdin", [read]),
    Line = io:get_line(In, ""),
    [ok = file:write_file("/dev/stdout", Line) || _ <- [1, 2]];
run(recurse) -> show(depth(number()));
run(recurse_thread) -> in_process(fun() -> run(recurse) end);
run(churn) -> N = number(), churn(N, []), show(N);
run(files) -> file:write_file("output.txt", integer_to_list(total([read])));
run(update) -> show(total([read, write]));
run(thread_error) -> in_process(fun() -> show(5), error(six) end);
run(thread_memory) -> in_process(fun() -> show(5), show(byte_size(binary:copy(<<1>>, 1 bsl 40))) end);
run(caught) -> try error(six) catch error:Reason -> io:format(standard_error, "~p~n", [Reason]) end, show(5);
run(garbage) ->
    {ok, [Live, More]} = io:fread("", "~d~d"),
    replace((Live + More) * 64, Live * 64, binary:copy(<<1>>, 16384));
run(array) ->
    {ok, [Live]} = io:fread("", "~d"),
    put(kept, binary:copy(binary:copy(<<1>>, 1024), Live * 1024)),
    io:put_chars("ok\n").

number() -> {N, _} = string:to_integer(io:get_line("")), N.
show(N) -> io:format("~b~n", [N]).

depth(0) -> 0;
depth(N) -> depth(N - 1) + 1.

churn(0, Chain) -> Chain;
churn(N, _) when N rem 10000 == 0 -> churn(N - 1, []);
churn(N, Chain) -> churn(N - 1, [{N} | Chain]).

total(Modes) ->
    {ok, File} = file:open("input.txt", Modes),
    {ok, [A, B]} = io:fread(File, "", "~d~d"),
    A + B.

in_process(Start) ->
    {_, Monitor} = spawn_monitor(Start),
    receive {'DOWN', Monitor, _, _, _} -> ok end.

replace(0, _, _) -> io:put_chars("ok\n");
replace(N, Slots, Row) -> put(N rem Slots, binary:copy(Row)), replace(N - 1, Slots, Row).
