kept = {};
while true, kept{end + 1} = rand(500); end
