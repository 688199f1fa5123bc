# coding: latin-1
# Приветствие, 问候
# COMMENT
print "héllo, 世界: " + raw_input()
