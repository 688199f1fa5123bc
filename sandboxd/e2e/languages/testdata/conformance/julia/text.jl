# Приветствие, 问候
# COMMENT
println("héllo, 世界: ", readline())
