1;

function reached = depth(n)
  reached = 0;
  if n > 0, reached = depth(n - 1) + 1; end
end

switch argv(){1}
  case "flood"
    puts(repmat("1234567\n", 1, scanf("%d", 1)));
    exit(0, "force");
  case "sum"
    printf("%d\n", sum(fscanf(stdin, "%d")(2:end)));
  case "reopen"
    line = fgets(fopen("/dev/stdin"));
    for i = 1:2
      out = fopen("/dev/stdout", "w");
      fputs(out, line);
      fclose(out);
    end
  case "recurse"
    max_recursion_depth(1e6);
    max_stack_depth(1024);
    disp(depth(scanf("%d", 1)));
  case "churn"
    n = scanf("%d", 1);
    for i = 1:n / 10000, live = num2cell(rand(1, 10000)); end
    printf("%d\n", n);
  case "files"
    out = fopen("output.txt", "w");
    fprintf(out, "%d\n", sum(fscanf(fopen("input.txt"), "%d")));
    fclose(out);
  case "update"
    disp(sum(fscanf(fopen("input.txt", "r+"), "%d")));
  case "caught"
    try, error("six"); catch failure, fdisp(stderr, failure.message); end
    disp(5);
end
