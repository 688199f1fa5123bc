// Приветствие, 问候
// COMMENT
println 'héllo, 世界: ' + System.in.newReader().readLine()
