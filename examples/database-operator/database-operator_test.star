DATABASES = "databases.examples.kite.test"

def expect_ready(status):
    def check():
        db = k8s.get(DATABASES, "orders")
        ready = k8s.condition.get(db, "Ready")
        assert_equal(ready and (ready.status, ready.observedGeneration), (status, db.metadata.generation))

    test.eventually(check, timeout = "90s")

def jobs():
    return {job.metadata.name: job.metadata.uid for job in k8s.list("jobs")}

def password():
    return k8s.get("secret", "orders").data.password

def simulate(state):
    k8s.annotate("pod", "orders-0", {"kite/simulate": state})

def test_migrates_once_per_version_and_keeps_the_password():
    operator = test.start("database-operator.star")
    k8s.apply(fs.read_text("sample.yaml"))
    expect_ready("True")
    generated, migrated = password(), jobs()
    assert_equal(migrated.keys(), ["orders-migrate-1"])

    # Neither a readiness blip nor a restart repeats anything.
    simulate("unready")
    expect_ready("False")
    operator.stop()
    test.start("database-operator.star")
    simulate("running")
    expect_ready("True")
    assert_equal(jobs(), migrated)

    # The next migration waits for the server.
    simulate("unready")
    expect_ready("False")
    k8s.patch(DATABASES, "orders", {"spec": {"schemaVersion": 2}})
    expect_ready("False")
    assert_true("orders-migrate-2" not in jobs())
    simulate("running")
    expect_ready("True")
    assert_equal(jobs().keys(), ["orders-migrate-2"])
    assert_equal(password(), generated)
