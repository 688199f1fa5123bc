# Приветствие, 问候
# COMMENT
puts "héllo, 世界: #{read_line}"
