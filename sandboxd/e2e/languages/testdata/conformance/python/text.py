# Приветствие, 问候
greeting = "héllo, 世界: "
# COMMENT
print(greeting + input())
