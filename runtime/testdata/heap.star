# Each hog would stop by itself, at about 1 GiB.
def small_pieces():
    kept = []
    for i in range(1 << 20):
        kept.append("%d" % i + "x" * 1000)

def large_pieces():
    kept = []
    for i in range(1 << 10):
        kept.append("x" * (1 << 20))

def garbage():
    for i in range(300):
        piece = "x" * (1 << 20)

handlers = [small_pieces, garbage, large_pieces, garbage]
serve(lambda: handlers.pop(0)(), calls = 4)
[first, second] = errors()
assert.matches(first, r"heap.star:[45]:\d+: cancelled because the heap grew past 96 MiB")
assert.matches(second, r"heap.star:(9|10):\d+: cancelled because the heap grew past 96 MiB")

# Beside a cache that grows past the limit, handlers work, and can keep a little.
# A second service makes the handlers parallel.
kept = shared_dict()

def modest():
    kept[len(kept)] = "x" * (1 << 20)
    for i in range(100):
        piece = "x" * (1 << 20)

for size in [100, 50]:
    cache(size)
    serve(modest, calls = 2)
assert.eq([errors(), len(kept)], [[], 4])
