pad 80 stdin read-line throw drop pad swap evaluate + . cr
