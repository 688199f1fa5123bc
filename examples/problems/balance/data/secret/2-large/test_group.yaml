max_score: 60
score_aggregation: min
require_pass: secret/1-small
