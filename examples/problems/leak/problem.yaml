problem_format_version: 2025-09
type: interactive
name: Leak
uuid: 1f2f6146-47b4-4b85-be48-88a148d4adbe
limits:
  time_limit: 0.5
  time_resolution: 0.5
  memory: 256
