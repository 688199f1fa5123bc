(defun main ()
  (print 1)
