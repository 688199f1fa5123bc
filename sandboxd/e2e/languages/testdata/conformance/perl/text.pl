# Приветствие, 问候
use strict;
# COMMENT
print "héllo, 世界: ", scalar <STDIN>;
