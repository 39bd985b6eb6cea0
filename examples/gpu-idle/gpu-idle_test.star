# These test the judgement. ../idle_test.go runs the controller against a mock of Prometheus.

load("./prometheus.star", "is_idle", "peaks_by_pod")

WINDOW = time.duration("30m")

def answer(*series):
    return {"status": "success", "data": {"result": [{"metric": {"pod": pod}, "value": [0, peak]} for pod, peak in series]}}

def idle(series, gpus = 2, gaps = [], since = "2020-01-01T00:00:00Z"):
    live = struct(gpus = gpus, gaps = gaps, since = since, pod_names = ["head", "a", "b"])
    return is_idle(live, peaks_by_pod(answer(*series)), WINDOW, 5)

def test_idle_means_that_every_gpu_is_measured_and_quiet():
    assert_true(idle([("a", "0"), ("b", "4.9"), ("another", "100")]))
    assert_false(idle([("a", "0"), ("b", "5")]))
    assert_false(idle([("a", "0"), ("b", "NaN")]))
    assert_false(idle([("a", "0")]))
    assert_false(idle([], gpus = 0))

def test_young_or_uncertain_pods_are_not_idle():
    quiet = [("a", "0"), ("b", "0")]
    assert_false(idle(quiet, since = time.now("UTC").string()))
    assert_false(idle(quiet, gaps = ["a claim was not found"]))

def test_a_partial_answer_is_an_error():
    test.fails(lambda: peaks_by_pod(dict(answer(), warnings = ["a store is down"])), "a store is down")
    test.fails(lambda: peaks_by_pod({"status": "error", "error": "too many samples"}), "too many samples")
