numbers <- function(from = "stdin") scan(from, quiet = TRUE)
say <- function(n, ...) cat(format(n, scientific = FALSE), "\n", sep = "", ...)
depth <- function(n) if (n == 0) 0 else depth(n - 1) + 1

switch(commandArgs(TRUE),
  flood = {
    writeLines(rep("1234567", numbers()))
    quit(save = "no", runLast = FALSE)
  },
  sum = say(sum(numbers()[-1])),
  reopen = {
    line <- readLines("/dev/stdin", n = 1)
    for (i in 1:2) cat(line, "\n", sep = "", file = "/dev/stdout")
  },
  recurse = {
    options(expressions = 500000)
    say(depth(numbers()))
  },
  churn = {
    for (i in seq_len(numbers())) chain <- list(i, if (i %% 10000 != 1) chain)
    say(chain[[1]])
  },
  files = say(sum(numbers("input.txt")), file = "output.txt"),
  update = say(sum(numbers(file("input.txt", "r+")))),
  caught = {
    try(stop("six"))
    say(5)
  },
  garbage = {
    sizes <- numbers()
    ring <- vector("list", sizes[1] * 64)
    for (i in seq_len(sum(sizes) * 64)) ring[[i %% length(ring) + 1]] <- numeric(2040)
    cat("ok\n")
  },
  array = {
    cells <- numeric(numbers()[1] * 2^17)
    cat("ok\n")
  }
)
