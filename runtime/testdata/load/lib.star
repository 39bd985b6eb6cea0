load("./pkg", "pkg")

print("lib ran")
_private = 1
seen = []

def double(n):
    return pkg.times(n, 2)
