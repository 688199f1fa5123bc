problem_format_version: 2025-09
type: pass-fail
name: Lighthouses
uuid: 6230e172-f0b7-46fc-8139-bff16515bf53
limits:
  time_limit: 0.5
  time_resolution: 0.5
  memory: 256
