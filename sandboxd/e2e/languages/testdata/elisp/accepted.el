(princ (apply #'+ (mapcar #'string-to-number (split-string (read-from-minibuffer "")))))
