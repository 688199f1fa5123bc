print(f"{5}")
