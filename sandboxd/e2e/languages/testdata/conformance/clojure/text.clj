; Приветствие, 问候
; COMMENT
(println (str "héllo, 世界: " (read-line)))
