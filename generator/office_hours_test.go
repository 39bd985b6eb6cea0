package generator_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"testing"
	"time"

	"kite/internal/testing/testenv"
)

func officeHoursJob() job {
	saved := []string{"deployments", "cronjobs", "configmaps", "leases"}
	return job{args: []string{"--var", "report=@every 1s"}, saved: saved, do: func(t *testing.T, env *testenv.Env, kite pod) {
		env.Apply(sample(t, "office-hours", "sample.yaml"))
		env.Patch("namespace", env.Namespace, `{metadata: {labels: {example.com/office-hours: "true"},
  annotations: {example.com/opens: "@daily", example.com/closes: "@daily"}}}`)
		env.WaitFor("deployment", "shop", "spec.replicas", 0)
		kite.WaitOutput("reported on")
		env.Patch("namespace", env.Namespace, `{metadata: {labels: {example.com/office-hours: null}}}`)
		env.WaitFor("deployment", "shop", "spec.replicas", 2)
	}}
}

// One office closes, another opens and the report is due, all in a minute that begins just after the leader is killed.
func TestOfficeHoursAcrossAFailover(t *testing.T) {
	t.Parallel()
	const zoneName = "Asia/Kathmandu"
	zone, err := time.LoadLocation(zoneName)
	if err != nil {
		t.Fatal(err)
	}
	env, closing, opening := testenv.New(t), testenv.New(t), testenv.New(t)
	due := time.Now().Add(2 * time.Minute).Truncate(time.Minute).In(zone)
	line := func(at time.Time) string { return at.Format("4 15 * * *") }
	for office, hours := range map[*testenv.Env][2]time.Time{closing: {due.Add(-time.Hour), due}, opening: {due, due.Add(time.Hour)}} {
		office.Apply(sample(t, "office-hours", "sample.yaml"))
		office.Patch("namespace", office.Namespace, fmt.Sprintf(`{metadata: {labels: {office-of: %s},
  annotations: {example.com/opens: %q, example.com/closes: %q}}}`, env.Namespace, line(hours[0]), line(hours[1])))
	}
	expect := func(office *testenv.Env, replicas int) {
		t.Helper()
		office.WaitFor("deployment", "shop", "spec.replicas", replicas)
		office.WaitFor("cronjob", "import", "spec.suspend", replicas == 0)
	}
	in := install(t, env, "", "--controller", filepath.Join(testenv.Root(), "examples/office-hours/office-hours.star"), "--replicas", "2",
		"--var", "selector=office-of="+env.Namespace, "--var", "timezone="+zoneName, "--var", "report="+line(due))

	first := in.start(t)
	first.WaitOutput("msg=scheduled")
	second := in.start(t)
	second.WaitOutput("standing by")
	expect(opening, 0)
	expect(closing, 2)

	// The Lease outlasts this head start, so nobody leads when the time comes.
	time.Sleep(time.Until(due.Add(-5 * time.Second)))
	first.Kill()
	second.WaitOutput("reported on " + due.Format(time.DateOnly))
	expect(closing, 0)
	expect(opening, 2)
	if report := env.Get("configmap", "office-hours-"+due.Format(time.DateOnly)); len(report.Get("data").Map()) != 2 {
		t.Errorf("want a line for each office, got %s", report.Str("data"))
	}

	third := in.start(t)
	third.WaitOutput("standing by")
	second.Stop()
	third.WaitOutput("next=" + due.AddDate(0, 0, 1).Format("2006-01-02T15:04"))
	third.Stop()
	if reports := first.Count("reported on") + second.Count("reported on") + third.Count("reported on"); reports != 1 {
		t.Errorf("the report ran %d times", reports)
	}
	if refused := third.Requests().Code(http.StatusForbidden); len(refused) > 0 {
		t.Errorf("refused:\n%s", refused)
	}
}
