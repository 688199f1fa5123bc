(display (* (read) (read)))
