void main() => throw StateError('failed');
