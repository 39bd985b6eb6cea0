package generator_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"kite/internal/testing/testenv"
)

func TestReceiverGetsAServiceAndItsRights(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	env.Needs(testenv.SleepHooks)
	env.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: hook}, stringData: {token: sesame}}`)
	env.Apply(`{apiVersion: v1, kind: LimitRange, metadata: {name: a}}`)
	in := install(t, env, writeFiles(t, map[string]string{"controller.star": `
TOKEN = {"secret": "hook", "key": "token"}
k8s.receiver("/a", lambda r: str(k8s.wake("limitranges", r.body)), token = TOKEN, block = False)
k8s.receiver("/b", lambda r: None, token = TOKEN, block = False)
k8s.receiver("/c", lambda r: None, token = TOKEN, port = 9000)`}), "--replicas", "2")
	service, container := env.Get("service", "controller-receiver"), env.Get("deployment", in.name).Get("spec.template.spec.containers.0")
	for _, c := range [][2]string{
		{service.Str("spec.ports.#.port"), "[9292,9000]"},
		{service.Str("spec.ports.#.targetPort"), container.Get("ports.#.name").Raw},
		{container.Get("ports.#.containerPort").Raw, "[9292,9000]"},
		{container.Get("readinessProbe.httpGet.port").Str, "http-9292"},
		{service.Str("spec.selector"), env.Get("deployment", in.name).Str("spec.template.metadata.labels")},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}

	address := fmt.Sprint("127.0.0.1:", testenv.FreePort(t))
	in.start(t, "--receiver-address", address).WaitCount("serving a receiver", 3)
	if code, _ := probe(t, "http://"+address+container.Get("readinessProbe.httpGet.path").Str); code != http.StatusOK {
		t.Errorf("the probe gets %d", code)
	}
	request, _ := http.NewRequest(http.MethodPost, "http://"+address+"/a", strings.NewReader("a"))
	request.Header.Set("Authorization", "Bearer sesame")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	_ = response.Body.Close()
	if response.StatusCode != http.StatusOK || !env.Get("limitrange", "a").Has("metadata.annotations.kite/wake") {
		t.Errorf("got %s, and no wake", response.Status)
	}
}

func TestMistakesInSchedulesAndReceivers(t *testing.T) {
	t.Parallel()
	const hook = `k8s.receiver("/", print, open = True, block = False)` + "\n"
	for script, want := range map[string]string{
		`k8s.schedule("0 25 * * *", print)`:                             "is not a schedule such as",
		`k8s.schedule("@daily", print, timezone = "Berlin")`:            "unknown time zone",
		`k8s.schedule("@daily", lambda a, b: None)`:                     "want fn() or fn(due)",
		`time.cron("* * *")`:                                            "is not a schedule such as",
		`k8s.receiver("/", print)`:                                      "needs token= or hmac_key=",
		`k8s.schedule("@daily", lambda: k8s.schedule("@daily", print))`: "cannot be called from a handler",
		hook + hook: "another receiver already serves / on port 9292",
		hook + `k8s.schedule("@daily", print, health_port = 9292)`:                         "cannot share the health port",
		hook + `k8s.webhook("/v", validate = print, port = 9292)`:                          "a receiver and a webhook cannot share",
		strings.Repeat(`k8s.schedule("@daily", print, name = "a", block = False)`+"\n", 2): `another schedule is already named "a"`,
		`k8s.schedule("@daily", print, leader_election_id = "a", block = False)
k8s.control("pods", reconcile = print, leader_election = True, leader_election_id = "b")`: "share one Lease",
	} {
		kite := testenv.Start(t, testenv.Command{Args: []string{"validate", "script.star"}, Files: map[string]string{"script.star": script}})
		if code := kite.Wait(); code == 0 || !strings.Contains(kite.Output(), want) {
			t.Errorf("%s\ngot %d, %s\nwant %s", script, code, kite.Output(), want)
		}
	}
}
