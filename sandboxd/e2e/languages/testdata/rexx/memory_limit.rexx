do i = 1; kept.i = copies('xxxxxxxxxx', 100000); end
