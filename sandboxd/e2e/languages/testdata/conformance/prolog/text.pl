% Приветствие, 问候
greeting("héllo, 世界: ").
% COMMENT
main :- greeting(Greeting), read_line_to_string(user_input, Line), format("~s~s~n", [Greeting, Line]).
