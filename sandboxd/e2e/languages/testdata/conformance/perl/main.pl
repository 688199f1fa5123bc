use strict;
use threads;
use POSIX ();

sub depth { my $n = shift; $n ? depth($n - 1) + 1 : 0 }
sub recurse { print depth(0 + <STDIN>), "\n" }
sub in_thread { threads->create({ stack_size => 256 << 20 }, shift)->join }
sub fail { print "5\n"; STDOUT->flush; die "six" }

sub sum_from {
    open my $in, shift, "input.txt" or die $!;
    my ($x, $y) = split ' ', <$in>;
    $x + $y;
}

my %programs = (
    flood => sub { print "1234567\n" x <STDIN>; STDOUT->flush; POSIX::_exit(0) },
    sum => sub { my $sum; $sum += <STDIN> for 1 .. <STDIN>; print "$sum\n" },
    reopen => sub {
        open my $in, "<", "/dev/stdin" or die $!;
        my $line = <$in>;
        for (1, 2) { open my $out, ">", "/dev/stdout" or die $!; print $out $line }
    },
    recurse => \&recurse,
    recurse_thread => sub { in_thread(\&recurse) },
    churn => sub { my $chain; $chain = [$_, $_ % 10000 ? $chain : undef] for 1 .. <STDIN>; print "$chain->[0]\n" },
    files => sub { open my $out, ">", "output.txt" or die $!; print $out sum_from("<"), "\n" },
    update => sub { print sum_from("+<"), "\n" },
    thread_error => sub { in_thread(\&fail) },
    thread_memory => sub { in_thread(sub { print "5\n"; STDOUT->flush; my @cells; $#cells = 1 << 37 }) },
    caught => sub { eval { fail() } or warn $@ },
    garbage => sub {
        my ($live, $more) = split ' ', <STDIN>;
        my @ring;
        $ring[$_ % ($live * 64)] = "x" x 16_350 . $_ for 0 .. ($live + $more) * 64 - 1;
        print "ok\n";
    },
    array => sub {
        my ($live) = split ' ', <STDIN>;
        # A cell takes a pointer and a scalar, 32 bytes.
        my @cells;
        $#cells = ($live << 15) - 1;
        $cells[$_] = 1 for 0 .. $#cells;
        print "ok\n";
    },
);
$programs{ shift @ARGV }->();
