def (a, b) = System.in.text.tokenize()*.toInteger()
println a + b
