void main() => missing();
