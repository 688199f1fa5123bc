kept = []
while true
    push!(kept, ones(100_000))
end
