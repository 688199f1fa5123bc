(error "failed")
