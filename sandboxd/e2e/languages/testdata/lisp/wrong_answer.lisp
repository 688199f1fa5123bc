(setq a (read))
(format t "~d~%" (* a (read)))
