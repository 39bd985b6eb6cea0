--- parsing and formatting
t = time.parse("2025-01-31T09:30:05Z")
assert.eq([t.year, t.month, t.day, t.hour, t.minute, t.second, t.weekday, t.zone], [2025, 1, 31, 9, 30, 5, "Friday", "UTC"])
assert.eq([t.unix, t.unix_nano], [1738315805, 1738315805000000000])
assert.eq([time.from_unix(t.unix), time.parse(time.DateTime, "2025-01-31 09:30:05"), time.parse("%d.%m.%Y %T", "31.01.2025 09:30:05")], [t] * 3)
assert.eq([str(t), t.string(), time.format(t)], ["2025-01-31T09:30:05Z"] * 3)
assert.eq([t.string("date"), t.string("%H:%M"), t.string("Jan 2"), time.format(str(t), time.Kitchen)], ["2025-01-31", "09:30", "Jan 31", "9:30AM"])
assert.fails(lambda: time.parse("yesterday"), 'time.parse: parsing time "yesterday"')
assert.fails(lambda: time.parse("date", "2025-02-30"), "day out of range")
assert.fails(lambda: time.format("soon"), '"soon" is not a time such as')
assert.fails(lambda: time.from_unix("1"), "got string, want int")
assert.fails(lambda: t.minutes, "did you mean .minute")

--- zones
t = time.parse("2025-07-01T12:00:00Z")
berlin = t.in_location("Europe/Berlin")
assert.eq([berlin.hour, berlin.zone, str(berlin)], [14, "CEST", "2025-07-01T14:00:00+02:00"])
assert.true(berlin == t and {t: 1}[berlin])
assert.eq(time.parse("datetime", "2025-07-01 14:00:00", zone = "Europe/Berlin"), t)
assert.eq(time.now("Asia/Tokyo").zone, "JST")
assert.fails(lambda: t.in_location("Mars/Olympus"), 'unknown time zone "Mars/Olympus"')
assert.fails(lambda: time.now("../../etc/hostname"), "unknown time zone")

--- durations
d = time.duration
assert.eq([d("7d").hours, d("1d12h").hours, d("0.5d").minutes, d("-1d12h").hours, d("1500ms").seconds], [168, 36, 720, -36, 1.5])
assert.eq([d("1s").milliseconds, d("1us").nanoseconds, d("90s").string, bool(d("0s"))], [1000, 1000, "1m30s", False])
assert.eq([d("1h") + d("1m"), d("1h") - d("1m"), 2 * d("1m"), d("1m") * 0.5, d("1m") / 4, -d("1s")], [d(s) for s in ["61m", "59m", "2m", "30s", "15s", "-1s"]])
assert.eq([d("90m") / d("1h"), d("90m") // d("1h")], [1.5, 1])
assert.eq(sorted([d("1d"), d("1s"), d("1h")]), [d("1s"), d("1h"), d("24h")])
for bad in ["", "5", "d", "1w", "1h1d", "1d-1h"]:
    assert.fails(lambda: d(bad), "is not a duration; write a number and a unit")
assert.fails(lambda: d("999999999d"), "longer than the limit of 292 years")
assert.fails(lambda: d("200d") * 1000, "limit of 292 years")
assert.fails(lambda: d("1s") / 0, "division by zero")
assert.fails(lambda: 1 / d("1s"), "unknown binary op")

--- arithmetic
t, day = time.parse("2025-01-31T00:00:00Z"), time.duration("1d")
assert.eq([t + day, day + t, t.add("1d")], [time.parse("2025-02-01T00:00:00Z")] * 3)
assert.eq([t - (t - day), t.sub("2025-01-30T00:00:00Z")], [day] * 2)
assert.true(t < t + day and t.add("-1s") < t and t < time.now())
assert.true(time.since(t) > day and time.until(t) < -day)
assert.fails(lambda: day - t, "unknown binary op")
assert.fails(lambda: time.since(None), "got NoneType, want time")

--- sleep
start = time.now()
time.sleep("20ms")
assert.true(time.since(start) >= time.duration("20ms"))
time.sleep(time.until(start))
assert.fails(lambda: time.sleep(1), 'got int, want a duration such as "30s"')

--- retry
steps = [lambda: fail("raised"), lambda: False, lambda: Result(False, error = "refused"), lambda: 0, lambda: Result(True, 7)]
notices = []
result = retry.do(lambda: steps.pop(0)(), 9, "1ms", retry_on = lambda n: n == 0, on_retry = lambda n, error: notices.append(n))
assert.eq([result.ok, result.value, result.attempts, notices], [True, 7, 5, [1, 2, 3, 4]])
assert.eq(result.errors, ["raised", "the function returned False", "refused", "retry_on rejected the value"])
result = retry.with_backoff(lambda: False, 4, "2ms", jitter = False)
assert.true(not result and result.attempts == 4 and result.elapsed >= time.duration("14ms"))
assert.eq(retry.with_backoff(lambda: False, 3, "1h", max_delay = "1ms").attempts, 3)
assert.eq(retry.do(lambda: False, delay = "1h", timeout = "1m").attempts, 1)
assert.eq(retry.do(lambda: fail("final", retry = False), delay = "1h").attempts, 1)
assert.fails(lambda: retry.do(lambda x: x), r"wrong parameters; want fn\(\)")
assert.fails(lambda: retry.do(print, max_attempts = 0), "got 0, want 1 to")

--- bad text is an outcome of try_duration
assert.matches(time.try_duration("30").error, '"30" is not a duration')
