stop("failed")
