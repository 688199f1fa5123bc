% Приветствие, 问候
% COMMENT
disp(["héllo, 世界: " fgetl(stdin)]);
