/* Приветствие, 问候 */
/* COMMENT */
say 'héllo, 世界: ' || linein()
