package typecheck_test

import (
	"bufio"
	"slices"
	"strings"
	"testing"
	"time"

	"kite/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// BenchmarkStart measures the time to the first pass of a controller of 500 lines. It takes
// turns between kite run and kite exec, which does all the same but for the check.
func BenchmarkStart(b *testing.B) {
	env := testenv.New(b)
	env.Apply(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 0,
    selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}}}`)
	script := strings.Replace(controllerOf(500), "def reconcile(d):\n",
		"def reconcile(d):\n    print('first pass')\n    time.sleep('10s')\n", 1)
	commands := map[string]testenv.Command{
		"exec": {Args: []string{"exec", script, "-n", env.Namespace}},
		"run":  env.Script(script), "strict": env.Script(strings.Replace(script, "replcas", "replicas", 1), "--strict"),
	}
	times := map[string][]time.Duration{}
	for b.Loop() {
		for name, command := range commands {
			times[name] = append(times[name], timeToFirstLine(b, env, command))
		}
	}
	for name, all := range times {
		slices.Sort(all)
		b.ReportMetric(all[len(all)/2].Seconds()*1000, "median-ms-"+name)
	}
	b.ReportMetric(0, "ns/op")
}

func timeToFirstLine(b *testing.B, env *testenv.Env, command testenv.Command) time.Duration {
	reader, writer := testenv.Pipe(b)
	command.Stdout = writer
	kite := env.Start(command)
	began := time.Now()
	defer kite.Kill()
	if err := reader.SetReadDeadline(began.Add(time.Minute)); err != nil {
		b.Fatal(err)
	}
	if line, err := bufio.NewReader(reader).ReadString('\n'); line != "first pass\n" {
		b.Fatalf("read %q: %v", line, err)
	}
	return time.Since(began)
}
