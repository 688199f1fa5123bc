import 'dart:io';
import 'dart:isolate';
import 'dart:typed_data';

List<int> numbers(String text) => text.trim().split(' ').map(int.parse).toList();
int number() => int.parse(stdin.readLineSync()!);
int total(String text) => numbers(text).reduce((a, b) => a + b);
int depth(int n) => n == 0 ? 0 : depth(n - 1) + 1;
Uint8List filled(int length) {
  final bytes = Uint8List(length);
  for (var i = 0; i < length; i += 4096) bytes[i] = 1;
  return bytes;
}

void main(List<String> arguments) async {
  switch (arguments[0]) {
    case 'flood':
      stdout.write('1234567\n' * number());
      await stdout.flush();
      exit(0);
    case 'sum':
      var sum = 0;
      for (var n = number(); n > 0; n--) sum += number();
      print(sum);
    case 'reopen':
      final line = File('/dev/stdin').readAsStringSync();
      for (var i = 0; i < 2; i++) File('/dev/stdout').writeAsStringSync(line, mode: FileMode.writeOnly);
    case 'recurse':
      print(depth(number()));
    case 'recurse_thread':
      await Isolate.run(() => print(depth(number())));
    case 'churn':
      List<Object?> chain = [];
      for (var i = 1, n = number(); i <= n; i++) chain = [i, i % 10000 == 0 ? null : chain];
      print(chain[0]);
    case 'files':
      File('output.txt').writeAsStringSync('${total(File('input.txt').readAsStringSync())}');
    case 'update':
      final file = File('input.txt').openSync(mode: FileMode.append)..setPositionSync(0);
      print(total(String.fromCharCodes(file.readSync(100))));
    case 'thread_error':
      await Isolate.run(() { print(5); throw StateError('six'); });
    case 'thread_memory':
      await Isolate.run(() { print(5); return filled(1 << 40); });
    case 'caught':
      try { int.parse('six'); } catch (error, stack) { stderr.writeln('$error\n$stack'); }
      print(5);
    case 'garbage':
      final [live, more] = numbers(stdin.readLineSync()!);
      final ring = List.filled(live * 64, filled(0));
      for (var i = 0; i < (live + more) * 64; i++) ring[i % ring.length] = filled(16300);
      if (ring.last[0] == 1) print('ok');
    case 'array':
      if (filled(numbers(stdin.readLineSync()!)[0] << 20)[0] == 1) print('ok');
  }
}
