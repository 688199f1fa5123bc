% Приветствие, 问候
% COMMENT
main(_) ->
    io:setopts([{encoding, unicode}]),
    io:format("héllo, 世界: ~ts", [io:get_line("")]).
