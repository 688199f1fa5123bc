# Приветствие, 问候
read -r line
# COMMENT
echo "héllo, 世界: $line"
