# Приветствие, 问候
# COMMENT
puts "héllo, 世界: [gets stdin]"
