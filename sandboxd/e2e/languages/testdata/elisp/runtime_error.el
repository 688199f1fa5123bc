(error "Failed")
