#lang racket/base
;; Приветствие, 问候
(define greeting "héllo, 世界: ")
;; COMMENT
(displayln (string-append greeting (read-line)))
