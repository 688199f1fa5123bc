-- Приветствие, 问候
SELECT 'héllo, 世界: ' || line
-- COMMENT
FROM input;
