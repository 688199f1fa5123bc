(defvar *size* (expt 2 40))
(print (length (setq *size* (make-array *size*))))
