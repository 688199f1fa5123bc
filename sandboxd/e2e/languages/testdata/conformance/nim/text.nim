# Приветствие, 问候
# COMMENT
echo "héllo, 世界: ", stdin.readLine
