kept = []
kept.push new Array(100000).fill 1 while true
