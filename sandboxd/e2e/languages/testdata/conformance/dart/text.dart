// Приветствие, 问候
// COMMENT
import 'dart:io';

void main() => print('héllo, 世界: ${stdin.readLineSync()}');
