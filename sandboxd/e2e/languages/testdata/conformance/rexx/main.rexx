parse arg program
select
  when program = 'flood' then do
    do linein(); say 1234567; end
    exit 0
  end
  when program = 'sum' then do
    numeric digits 18
    sum = 0
    do linein(); sum = sum + linein(); end
    say sum
  end
  when program = 'reopen' then do
    line = linein('/dev/stdin')
    do 2
      call stream '/dev/stdout', 'c', 'open write replace'
      call lineout '/dev/stdout', line
      call stream '/dev/stdout', 'c', 'close'
    end
  end
  when program = 'recurse' then say depth(linein())
  when program = 'churn' then do
    n = linein()
    do n / 10000
      do i = 1 to 10000; live.i = 'node' i; end
      drop live.
    end
    say n
  end
  when program = 'files' then do
    parse value linein('input.txt') with a b
    call lineout 'output.txt', a + b
  end
  when program = 'update' then do
    call stream 'input.txt', 'c', 'open both'
    parse value linein('input.txt') with a b
    say a + b
  end
  when program = 'caught' then do
    signal on syntax
    say 1 / 0
  end
end
exit 0

syntax:
  call lineout '<stderr>', errortext(rc)
  say 5
  exit 0

depth:
  if arg(1) = 0 then return 0
  return depth(arg(1) - 1) + 1
