# Приветствие, 问候
greeting <- "héllo, 世界: "
# COMMENT
cat(greeting, readLines("stdin"), "\n", sep = "")
