(defun depth (n) (if (zerop n) 0 (1+ (depth (1- n)))))

(defun say (value) (format t "~a~%" value) (finish-output))

(defun recurse () (say (depth (read))))

(defun fail () (say 5) (say (parse-integer "six")))

(defun filled (length) (make-array length :element-type 'fixnum :initial-element 1))

(defun in-thread (work) (sb-thread:join-thread (sb-thread:make-thread work) :default nil))

(defun main (program)
  (ecase program
    (:flood
     (dotimes (i (read)) (write-line "1234567"))
     (finish-output)
     (sb-ext:exit :code 0 :abort t))
    (:sum (say (loop repeat (read) sum (read))))
    (:reopen
     (let ((line (with-open-file (in "/dev/stdin") (read-line in))))
       (dotimes (i 2)
         (with-open-file (out "/dev/stdout" :direction :output :if-exists :append)
           (write-line line out)))))
    (:recurse (recurse))
    (:recurse_thread (in-thread #'recurse))
    (:churn
     (let ((chain nil))
       (dotimes (i (read)) (setf chain (cons (vector i) (if (zerop (mod i 10000)) nil chain))))
       (say (1+ (aref (first chain) 0)))))
    (:files
     (with-open-file (in "input.txt")
       (with-open-file (out "output.txt" :direction :output :if-exists :supersede)
         (print (+ (read in) (read in)) out))))
    (:update (with-open-file (in "input.txt" :direction :io :if-exists :overwrite) (say (+ (read in) (read in)))))
    (:thread_error (in-thread #'fail))
    (:thread_memory (in-thread (lambda () (say 5) (say (length (filled (ash 1 37)))))))
    (:caught (handler-case (fail) (error (e) (format *error-output* "~a~%" e))))
    (:garbage
     (let ((ring (make-array (* 64 (read)))))
       (dotimes (i (+ (length ring) (* 64 (read))))
         (setf (aref ring (mod i (length ring))) (filled 2046)))
       (say "ok")))
    (:array (when (= 1 (aref (filled (ash (read) 17)) 0)) (say "ok")))))

(main (intern (string-upcase (car (last sb-ext:*posix-argv*))) :keyword))
