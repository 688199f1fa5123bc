print(require("add")(io.read("n", "n")))
