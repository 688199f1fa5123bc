print(length(numeric(2^45)))
