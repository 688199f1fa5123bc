(defvar kept nil)
(while t (push (make-string 1000000 ?x) kept))
