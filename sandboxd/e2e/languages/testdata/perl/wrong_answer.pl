use strict;
use warnings;

my ($x, $y) = split " ", <STDIN>;
print $x * $y, "\n";
