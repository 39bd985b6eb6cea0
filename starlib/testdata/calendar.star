--- cron
nightly = time.cron("30 2 * * *", timezone = "Europe/Berlin")
assert.eq(str(nightly.next("2025-03-29T12:00:00Z")), "2025-03-30T03:00:00+02:00")
assert.eq(str(nightly.prev(time.date(2025, 10, 26, 12))), "2025-10-26T02:30:00+02:00")
assert.eq(str(time.cron("@hourly").next("2025-01-01T10:00:00+01:00")), "2025-01-01T10:00:00Z")
assert.contains(time.try_cron("at " + "noon").error, '"at noon" is not a schedule such as')
assert.contains(time.try_cron("@daily", timezone = "Mars/" + "Olympus").error, "unknown time zone")
[assert.contains(time.try_cron("@daily", timezone = zone).error, "names no time zone") for zone in ["", "Local"]]
assert.fails(lambda: nightly.next(time.from_unix(1 << 60)), "is not between 1 and 9999")

--- dates
berlin = lambda *fields: time.date(zone = "Europe/Berlin", *fields)
assert.eq(str(berlin(2025, 3, 30, 2, 30)), "2025-03-30T03:00:00+02:00")
assert.eq(str(berlin(2025, 10, 26, 2, 30)), "2025-10-26T02:30:00+02:00")
assert.fails(lambda: time.date(2025, 2, 29), "February 2025 has no day 29")

--- add_date keeps the time of day
noon = time.date(2025, 3, 29, 12, zone = "Europe/Berlin")
assert.eq(noon.add_date(days = 1) - noon, time.duration("23h"))
assert.eq(str(noon.add_date(months = 7)), "2025-10-29T12:00:00+01:00")
assert.eq(str(noon.replace(hour = 2).add_date(days = 1)), "2025-03-30T03:00:00+02:00")
assert.eq(time.date(2024, 1, 31).add_date(months = 1), time.date(2024, 2, 29))
assert.eq(time.date(2024, 2, 29).add_date(years = -1), time.date(2023, 2, 28))
assert.eq(time.date(2025, 3, 31).add_date(months = -13, days = 1), time.date(2024, 3, 1))
assert.fails(lambda: noon.add_date(years = 8000), "the year 10025 is not between")

--- replace and start_of
second = time.parse("2025-10-26T01:30:00.5Z").in_location("Europe/Berlin")
assert.eq(second.replace(minute = 10).string("rfc3339nano"), "2025-10-26T02:10:00+01:00")
assert.eq(second.add_date(), second)
assert.eq(
    [str(second.start_of(period)) for period in ["day", "week", "month", "year"]],
    ["2025-10-26T00:00:00+02:00", "2025-10-20T00:00:00+02:00", "2025-10-01T00:00:00+02:00", "2025-01-01T00:00:00+01:00"],
)
assert.eq(str(time.date(2025, 9, 7, 12, zone = "America/Santiago").start_of("day")), "2025-09-07T01:00:00-03:00")
assert.fails(lambda: time.date(2025, 1, 31).replace(month = 4), "April 2025 has no day 31")
