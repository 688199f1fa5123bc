import 'dart:io';

void main() => print(stdin.readLineSync()!.split(' ').map(int.parse).reduce((a, b) => a * b));
