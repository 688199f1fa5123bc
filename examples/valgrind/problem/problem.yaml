name: Reverse a list
limits:
  time_limit: 1
  memory: 64
