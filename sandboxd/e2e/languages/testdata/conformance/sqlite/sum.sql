SELECT sum(line) FROM input WHERE rowid > 1;
