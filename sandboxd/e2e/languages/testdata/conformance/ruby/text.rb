# Приветствие, 问候
require "set"
# COMMENT
puts "héllo, 世界: " + Set[gets].first
