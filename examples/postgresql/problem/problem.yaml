name: The best paid in each department
network: unix
limits:
  time_limit: 2
  memory: 128
