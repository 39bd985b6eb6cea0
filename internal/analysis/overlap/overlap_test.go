package overlap_test

import (
	"strings"
	"testing"

	"go.starlark.net/starlark"

	"kite/internal/analysis/overlap"
	"kite/internal/run"
	"kite/k8smod"
	"kite/runtime"
)

const globals = `
TEAMS, LIMITS, NESTED, SEEN = ["a", "b"], {"a": 1}, {"a": {"tags": []}}, {}
OBJECT = test.object({"metadata": {"name": "a"}, "copy": []})
FLAGS = shared_dict({"on": False})
COUNT = metrics.counter("reviews_total", "Reviews.")
START, PATTERN, TABLE = time.now(), regexp.compile("a+"), table.new(["a"])
note, bump = TEAMS.append, FLAGS.modify

def put(into, value):
    into["k"] = value

def remember(key, memory = {}):
    memory[key] = True

def counter():
    calls = []
    return lambda: calls.append(1)

tick = counter()

def handler(obj, request):
    `

func check(t *testing.T, body string) error {
	modules, release := run.Modules(k8smod.Options{}, nil)
	defer release()
	program, err := runtime.Compile("hook.star", globals+strings.ReplaceAll(body, "\n", "\n    "), modules)
	if err != nil {
		t.Fatal(err)
	}
	var verdict error
	host := runtime.NewHost(program, runtime.Options{})
	err = host.RunWith(t.Context(), func(thread *starlark.Thread) error {
		values, err := host.Exec(thread)
		if err == nil {
			verdict = overlap.Check(program, []starlark.Callable{values["handler"].(starlark.Callable)})
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return verdict
}

func TestHandlersThatShareNoChange(t *testing.T) {
	for _, body := range []string{
		`return {"allowed": obj.spec.team in TEAMS and obj.spec.replicas <= LIMITS.get(obj.spec.team, 0)}`,
		`obj.metadata.labels["team"] = TEAMS[0]`,
		"for key, value in LIMITS.items():\n    obj.metadata.labels.setdefault(key, value)",
		`put(obj.metadata.labels, "x"); put({}, TEAMS)`,
		`mine = list(TEAMS); mine.append("c"); mine += ["d"]; obj.spec.teams = ", ".join([team for team in mine if team == obj.name][:0])`,
		`obj.spec.tag = obj.spec.image.split(":")[-1].lower(); request.warn("tag " + obj.spec.tag)`,
		`obj.spec.owner = k8s.get("namespace", request.namespace).metadata.name; k8s.list("pods", labels = LIMITS)`,
		`obj.spec.answer = http.get("https://example.com", params = LIMITS).json()`,
		`time.sleep("1s"); COUNT.inc(); log.info("seen"); print(time.since(START), PATTERN.match("a"), FLAGS.get("on"))`,
		`k8s.event(obj, "Seen", "seen")`,
		"w = karta.workload(obj)\nfor template in w.templates:\n    template.spec.schedulerName = \"batch\"\nreturn w.object",
		`return retry.do(lambda: k8s.get("pod", "a"))`,
	} {
		if err := check(t, body); err != nil {
			t.Errorf("%s\ngot %v", body, err)
		}
	}
}

func TestHandlersThatMustTakeTurns(t *testing.T) {
	const global, handedOn, order, unseen = "may change a global", "global that is handed on", "the order of calls", "cannot follow"
	for body, want := range map[string]string{
		`SEEN[obj.metadata.name] = True`:                     "hook.star:22:9: " + global,
		`TEAMS.append(1)`:                                    global,
		`mine = TEAMS; mine += [1]`:                          global,
		`put(SEEN, 1)`:                                       global,
		`remember("a")`:                                      global,
		`tick()`:                                             global,
		`note(1)`:                                            global,
		`dict(NESTED)["a"]["tags"].append(1)`:                global,
		`dig(NESTED, "a.tags").append(1)`:                    global,
		`[tags.clear() for tags in NESTED.values()]`:         global,
		`sorted([1], key = TEAMS.append)`:                    global,
		`retry.do(lambda: SEEN.clear())`:                     global,
		`retry.do(TEAMS.pop)`:                                global,
		`getattr(TEAMS, "pop")()`:                            global,
		`getattr(TEAMS, obj.verb)()`:                         global,
		`OBJECT.metadata.labels.update(a = "b")`:             global,
		`FLAGS["n"] = FLAGS.get("n", 0) + 1`:                 global,
		`FLAGS.modify("n", lambda n: n + 1, 0)`:              global,
		"if FLAGS[\"on\"]:\n    TEAMS.pop()":                 global,
		"if FLAGS.get(\"later\"):\n    TEAMS.pop()":          global,
		`obj.spec.teams = TEAMS; obj.spec.teams.append(1)`:   handedOn,
		`obj.spec.all.append(SEEN); obj.spec.all[-1].a = 1`:  handedOn,
		`Result(True, TEAMS).value.append(1)`:                handedOn,
		`retry.do(lambda: TEAMS).value.append(1)`:            handedOn,
		`sum([[TEAMS]], obj.spec.all)[-1].append(1)`:         handedOn,
		`OBJECT.copy.append(1)`:                              handedOn,
		`k8s.patch("configmap", "used", {"data": {}})`:       order,
		`karta.workload(obj).save()`:                         order,
		`[w.save() for w in karta.list()]`:                   order,
		`k8s.config().delete("pod", "a")`:                    order,
		`http.post("https://example.com")`:                   order,
		`http.client("https://example.com").delete("/a")`:    order,
		`http.config(timeout = "1s")`:                        order,
		`os.setenv("A", "b")`:                                order,
		`TABLE.add_row(1)`:                                   order,
		`COUNT.inc(); return {"allowed": COUNT.get() < 5}`:   order,
		`bump("n", lambda n: 1)`:                             unseen,
		`obj.spec.api = k8s; obj.spec.api.delete("pod", "")`: unseen,
		`Result(True, TABLE).value.add_row(1)`:               unseen,
	} {
		if err := check(t, body); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want %q", body, err, want)
		}
	}
}
