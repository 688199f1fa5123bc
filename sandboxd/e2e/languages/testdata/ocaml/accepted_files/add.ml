let both = Plus.apply
