raise "failed"
