void main () {
    string[] kept = {};
    while (true) kept += string.nfill (1 << 20, 'x');
}
