# café, with no declared encoding
print 5
