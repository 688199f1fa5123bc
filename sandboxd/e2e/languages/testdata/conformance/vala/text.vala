// Приветствие, 问候
// COMMENT
void main () {
    stdout.printf ("héllo, 世界: %s\n", stdin.read_line ());
}
