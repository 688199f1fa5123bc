void main () { missing (); }
