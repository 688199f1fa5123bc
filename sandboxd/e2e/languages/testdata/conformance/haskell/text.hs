-- Приветствие, 问候
main :: IO ()
-- COMMENT
main = getLine >>= putStrLn . ("héllo, 世界: " ++)
