puts ("x" * (1 << 50)).size
