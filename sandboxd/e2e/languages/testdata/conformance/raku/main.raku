sub number { +$*IN.get }
sub total($file) { $file.get.words.sum }
sub depth(int $n) { $n ?? depth($n - 1) + 1 !! 0 }
sub five { say 5; $*OUT.flush }

given @*ARGS.shift {
    when 'flood' { print "1234567\n" x number; exit 0 }
    when 'sum' { number; my int $sum; $sum += .Int for $*IN.lines; say $sum }
    when 'reopen' { my $line = open('/dev/stdin').get; spurt '/dev/stdout', "$line\n" for ^2 }
    when 'recurse' { say depth number }
    when 'recurse_thread' { Thread.start({ say depth number }).finish }
    when 'churn' {
        my int $n = number;
        my $chain;
        loop (my int $i = 0; $i < $n; $i++) { $chain := Pair.new(1, $i % 10000 ?? $chain !! Nil) }
        say $n;
    }
    when 'files' { spurt 'output.txt', total open 'input.txt' }
    when 'update' { say total open 'input.txt', :update }
    when 'thread_error' { Thread.start({ five; die 'six' }).finish }
    when 'thread_memory' { Thread.start({ five; say Buf.allocate(2 ** 40).elems }).finish }
    when 'caught' { try die 'six'; note $!; five }
    when 'garbage' {
        my ($live, $more) = $*IN.get.words.map(* * 64);
        my @ring;
        @ring[$_ % $live] = buf64.allocate(2048) for ^($live + $more);
        say 'ok';
    }
    when 'array' { say 'ok' if buf64.allocate($*IN.get.words[0] * 131072, 1)[0] }
}
