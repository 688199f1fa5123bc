; Приветствие, 问候
; COMMENT
(use-modules (ice-9 rdelim))
(write-line (string-append "héllo, 世界: " (read-line)))
