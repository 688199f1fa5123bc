# Приветствие, 问候
# COMMENT
console.log "héllo, 世界: " + require("fs").readFileSync(0, "utf8").trim()
