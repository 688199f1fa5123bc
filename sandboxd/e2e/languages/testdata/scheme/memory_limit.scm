(define kept '())
(while #t (set! kept (cons (make-vector 100000 1) kept)))
