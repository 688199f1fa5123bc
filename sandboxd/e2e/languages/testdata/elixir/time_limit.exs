Stream.run(Stream.cycle([1]))
