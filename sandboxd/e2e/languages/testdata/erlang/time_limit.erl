main(Arguments) -> main(Arguments).
