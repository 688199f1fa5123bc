void main() {
  final kept = [];
  while (true) kept.add(List.filled(100000, 1));
}
