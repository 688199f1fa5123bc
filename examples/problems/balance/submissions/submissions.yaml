partially_accepted/binary.py:
  permitted: [AC]
  score: 50
