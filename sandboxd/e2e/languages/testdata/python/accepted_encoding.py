# coding: latin-1
# café
print(5)
