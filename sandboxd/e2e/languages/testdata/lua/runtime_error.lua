error("failed")
