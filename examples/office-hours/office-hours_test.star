def set_hours(opens, closes):
    k8s.annotate("namespace", k8s.namespace_name(), {"example.com/opens": opens, "example.com/closes": closes})

def set_label(value):
    k8s.label("namespace", k8s.namespace_name(), {"example.com/office-hours": value})

def start():
    defer(lambda: set_label(None))
    k8s.apply(fs.read_text("sample.yaml"), force = True)  # an earlier test may have left it asleep
    set_label(k8s.namespace_name())
    return test.start("office-hours.star", vars = {"selector": "example.com/office-hours=" + k8s.namespace_name(), "health_port": 0})

def expect(replicas, suspended):
    state = lambda: (k8s.get("deployment", "shop").spec.replicas, bool(k8s.get("cronjob", "import").spec.suspend))
    test.eventually(lambda: assert_equal(state(), (replicas, suspended)))

def test_goes_to_zero_and_back_by_the_clock():
    # Open for the first half of every six seconds.
    set_hours(opens = "@every 6s", closes = "@every 3s")
    start()
    expect(0, True)
    expect(2, False)

def test_wakes_only_what_it_has_suspended():
    set_hours(opens = "@daily", closes = "@daily")  # never open
    k8s.apply(k8s.obj.cron_job(name = "paused", schedule = "@daily", suspend = True, containers = [k8s.obj.container(name = "c", image = "c")]))
    start()
    expect(0, True)
    set_label(None)
    expect(2, False)
    assert_true(k8s.get("cronjob", "paused").spec.suspend)

def test_reports_in_the_night_that_has_no_half_past_two():
    set_hours(opens = "0 8 * * MON-FRI", closes = "0 19 * * MON-FRI")
    test.set_time("2125-03-24T22:00:00+01:00")
    script = start()
    expect(0, True)
    test.eventually(lambda: "scheduled" in script.output())
    test.set_time("2125-03-25T03:00:00+02:00")
    report = test.eventually(lambda: k8s.get("configmap", "office-hours-2125-03-25"))
    assert_contains(report.data[k8s.namespace_name()], "2 of ")
