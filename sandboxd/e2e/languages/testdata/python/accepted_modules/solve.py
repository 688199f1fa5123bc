from helper import add

if __name__ == "__main__":
    print(add(2, 3))
