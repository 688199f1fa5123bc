data = b"x" * (1 << 29)
