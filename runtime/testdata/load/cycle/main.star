load("./main.star", "cycle")
