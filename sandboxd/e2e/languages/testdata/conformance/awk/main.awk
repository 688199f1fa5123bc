function depth(n) { return n ? depth(n - 1) + 1 : 0 }

BEGIN {
  program = ARGV[1]
  delete ARGV[1]
  if (program == "flood") {
    for (getline n; n > 0; n--) print 1234567
    exit
  } else if (program == "sum") {
    getline n
    while ((getline) > 0) sum += $1
    print sum
  } else if (program == "reopen") {
    getline line < "/dev/stdin"
    for (i = 0; i < 2; i++) {
      print line > "/dev/stdout"
      close("/dev/stdout")
    }
  } else if (program == "recurse") {
    getline n
    print depth(n)
  } else if (program == "churn") {
    getline n
    for (i = 1; i <= n; i++) if (i % 10000) live[i] = "node" i; else delete live
    print n
  } else if (program == "files") {
    getline < "input.txt"
    print $1 + $2 > "output.txt"
  } else if (program == "caught") {
    if ((getline < "absent") < 0) print ERRNO > "/dev/stderr"
    print 5
  }
}
