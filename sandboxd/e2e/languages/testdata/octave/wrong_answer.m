n = scanf("%d", 2);
disp(n(1) * n(2));
