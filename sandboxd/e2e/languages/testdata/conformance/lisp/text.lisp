;; Приветствие, 问候
(defvar *greeting* "héllo, 世界: ")
;; COMMENT
(format t "~a~a~%" *greeting* (read-line))
