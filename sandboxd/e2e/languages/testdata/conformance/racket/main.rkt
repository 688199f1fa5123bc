#lang racket

(define (depth n) (if (zero? n) 0 (add1 (depth (sub1 n)))))
(define (recurse) (displayln (depth (read))))
(define (five) (displayln 5) (flush-output))
(define (fail) (five) (displayln (first '())))
(define (in-thread work) (thread-wait (thread work)))

(match (vector-ref (current-command-line-arguments) 0)
  ["flood"
   (for ([_ (read)]) (write-string "1234567\n"))
   (exit 0)]
  ["sum" (displayln (for/sum ([_ (read)]) (read)))]
  ["reopen"
   (define line (call-with-input-file "/dev/stdin" read-line))
   (for ([_ 2]) (with-output-to-file "/dev/stdout" #:exists 'truncate (λ () (displayln line))))]
  ["recurse" (recurse)]
  ["recurse_thread" (in-thread recurse)]
  ["churn"
   (displayln (add1 (first (for/fold ([chain '()]) ([i (read)]) (cons i (if (zero? (modulo i 10000)) '() chain))))))]
  ["files"
   (define sum (with-input-from-file "input.txt" (λ () (+ (read) (read)))))
   (with-output-to-file "output.txt" (λ () (displayln sum)))]
  ["update"
   (define-values (in out) (open-input-output-file "input.txt" #:exists 'update))
   (displayln (+ (read in) (read in)))]
  ["thread_error" (in-thread fail)]
  ["thread_memory" (in-thread (λ () (five) (displayln (vector-length (make-vector (expt 2 37) 1)))))]
  ["caught" (with-handlers ([exn:fail? (λ (e) (eprintf "~a\n" (exn-message e)))]) (fail))]
  ["garbage"
   (define ring (make-vector (* 64 (read))))
   (for ([i (+ (vector-length ring) (* 64 (read)))])
     (vector-set! ring (modulo i (vector-length ring)) (make-vector 2040 i)))
   (displayln "ok")]
  ["array" (displayln (vector-ref (make-vector (* (read) (expt 2 17)) "ok") (random 2)))])
