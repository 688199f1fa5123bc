\ Приветствие, 问候
\ COMMENT
create line 100 allot
line 100 stdin read-line throw drop
.( héllo, 世界: ) line swap type cr
