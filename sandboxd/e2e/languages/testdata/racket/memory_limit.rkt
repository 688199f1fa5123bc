#lang racket/base
(define kept null)
(let grow ()
  (set! kept (cons (make-vector 131072 1) kept))
  (grow))
