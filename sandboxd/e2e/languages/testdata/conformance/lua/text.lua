-- Приветствие, 问候
local greeting = "héllo, 世界: "
-- COMMENT
print(greeting .. io.read())
