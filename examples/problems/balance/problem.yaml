problem_format_version: 2025-09
type: scoring
name: Balance
uuid: 50cc5ba1-a8d4-4bc6-b40b-aa35b22d9256
limits:
  time_limit: 0.5
  time_resolution: 0.5
  memory: 256
