(define (main)
