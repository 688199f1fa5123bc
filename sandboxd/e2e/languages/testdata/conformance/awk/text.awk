# Приветствие, 问候
# COMMENT
{ print "héllo, 世界: " $0 }
