--- arithmetic is exact and prints canonically
q = k8s.quantity
[assert.eq(str(got), want) for got, want in [
    (q("1000m"), "1"),
    (q("1024Mi"), "1Gi"),
    (q("1.5Gi"), "1536Mi"),
    (q("12e6"), "12e6"),
    (q(0.1) + q(0.2), "300m"),
    (q(q(2000)), "2k"),
    (q("1Gi") + "512Mi", "1536Mi"),
    (q(0) + "1Gi", "1Gi"),
    (0 + q("1Gi"), "1Gi"),
    (1 - q("250m"), "750m"),
    (q("250m") - 1, "-750m"),
    (-q("1Ki"), "-1Ki"),
    (3 * q("500m"), "1500m"),
    (q("1Gi") * 1.5, "1536Mi"),
    (q("1Gi") * 1.1, "1181116007"),
    (q("1Gi") / 4, "256Mi"),
    (q("1") / 3, "333333334n"),
    (q("1Gi") - "1Gi", "0"),
]]
assert.eq((q("1Gi") / q("4Gi"), q("1") // q("300m")), (0.25, 3))
assert.eq((q("1Ki").value, q("1500m").value, q("1500m").milli_value, q("1u").milli_value), (1024, 1.5, 1500, 1))

--- comparison is by amount
q = k8s.quantity
assert.true(q("1Gi") == q("1073741824") and q("1G") < q("1Gi") and not q("0Mi"))
assert.eq([str(x) for x in sorted([q("1k"), q("2"), q("900m")])], ["900m", "2", "1k"])
assert.eq({q("1Ki"): "found"}[q(1024)], "found")

--- bad input
q = k8s.quantity
[assert.fails(call, pattern) for call, pattern in [
    (lambda: q(""), "is not a quantity"),
    (lambda: q("1 Gi"), "is not a quantity"),
    (lambda: q("m"), "is not a quantity"),
    (lambda: q(None), "got NoneType, want quantity"),
    (lambda: q("1e-999999999"), "exponent"),
    (lambda: q("1e99999999999999999999"), "exponent"),
    (lambda: q("7Ei") * 2, "out of range"),
    (lambda: q(1) / 0, "division by zero"),
    (lambda: q(1) // q(0), "division by zero"),
    (lambda: q(1) * q(1), "unknown binary op"),
    (lambda: q(1) + "one", "is not a quantity"),
    (lambda: q(1) < "2", "not implemented"),
]]
