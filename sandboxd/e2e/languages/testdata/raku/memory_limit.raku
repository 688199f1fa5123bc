my @kept;
loop { @kept.push: buf64.allocate(100_000, 1) }
