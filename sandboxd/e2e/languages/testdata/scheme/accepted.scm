(display (+ (read) (read)))
