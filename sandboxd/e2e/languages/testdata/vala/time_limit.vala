void main () { while (true) {} }
