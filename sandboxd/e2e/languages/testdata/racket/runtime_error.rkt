#lang racket/base
(car null)
