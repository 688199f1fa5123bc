# Приветствие, 问候
# COMMENT
IO.write("héllo, 世界: " <> IO.gets(""))
