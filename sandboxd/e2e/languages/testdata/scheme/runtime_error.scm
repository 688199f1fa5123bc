(car (read))
