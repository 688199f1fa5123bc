void main () {
    var words = stdin.read_line ().split (" ");
    print ("%d\n", int.parse (words[0]) * int.parse (words[1]));
}
