my $size = 1 << 50;
print "x" x $size;
