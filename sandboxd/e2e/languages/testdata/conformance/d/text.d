// Приветствие, 问候
import std.stdio;

void main() {
    // COMMENT
    write("héllo, 世界: ", readln());
}
