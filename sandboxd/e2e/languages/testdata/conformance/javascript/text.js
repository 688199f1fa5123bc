// Приветствие, 问候
const line = require("fs").readFileSync(0, "utf8");
// COMMENT
console.log("héllo, 世界: " + line);
