n <- scan(file("stdin"), quiet = TRUE)
cat(head(n, 1) * median(n[2]), "\n")
