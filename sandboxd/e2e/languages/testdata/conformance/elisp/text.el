;; Приветствие, 问候
;; COMMENT
(princ (concat "héllo, 世界: " (read-from-minibuffer "") "\n"))
