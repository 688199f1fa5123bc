die "failed";
