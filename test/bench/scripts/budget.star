# Loading the example starts its controller.
load("./gpu-budget.star", "BUDGET")
