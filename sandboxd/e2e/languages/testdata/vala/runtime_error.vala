void main () { error ("failed"); }
