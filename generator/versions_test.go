package generator_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"kite/internal/base/input"
	"kite/internal/kube/rawjson"
	"kite/internal/testing/testenv"
)

const (
	versionsExample = "backup-operator"
	backups         = "backups.examples.kite.test"
	oldBackups      = "backups.v1alpha1.examples.kite.test"
	newBackups      = "backups.v1.examples.kite.test"
)

// An operator is one installation that goes from release to release.
type operator struct {
	t         *testing.T
	env       *testenv.Env
	port      int
	installed *installation
	running   *testenv.Process
}

func (o *operator) generate(command string, args ...string) *testenv.Process {
	args = append([]string{"kube", command, "--image=kite", "-n", o.env.Namespace}, args...)
	generated := o.env.Start(testenv.Command{Dir: filepath.Join(testenv.Root(), "examples", versionsExample), Args: args})
	generated.Wait()
	return generated
}

// release applies what was generated, and then stands in for the kubelet: it replaces the running kite.
func (o *operator) release(generated *testenv.Process) {
	o.t.Helper()
	generated.WaitExit(0)
	o.installed = applyLocally(o.t, o.env, generated.Stdout(), o.port)
	if o.running != nil {
		o.stop()
	}
	o.awaitOwnerCheck()
	o.start()
}

// awaitOwnerCheck waits until admission, which looks twice a minute, knows the stored version. Until then it refuses every child.
func (o *operator) awaitOwnerCheck() {
	o.t.Helper()
	version := o.env.Get("customresourcedefinitions", backups).Str("spec.versions.#(storage==true).name")
	child := `{apiVersion: batch/v1, kind: CronJob, metadata: {name: probe, ownerReferences: [{apiVersion: examples.kite.test/` + version + `,
  kind: Backup, name: probe, uid: probe, blockOwnerDeletion: true}]}, spec: {schedule: "@yearly",
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: c}]}}}}}}`
	testenv.Eventually(o.t, func() error {
		if _, stderr, err := o.env.TryKubectl(child, "create", "--dry-run=server", "--as="+o.installed.user(), "-f", "-"); err != nil {
			return fmt.Errorf("%w: %s", err, stderr)
		}
		return nil
	})
}

func (o *operator) start() {
	o.t.Helper()
	o.running = o.installed.start(o.t).Process
	o.running.WaitOutput("watching " + backups)
}

func (o *operator) stop() {
	o.t.Helper()
	o.running.Stop()
	requests := o.running.Requests()
	if wrong := append(requests.Code(403), requests.Writes().Resource("customresourcedefinitions")...); len(wrong) > 0 {
		o.t.Errorf("the operator was refused, or wrote its CRD:\n%s", wrong)
	}
}

// A client uses one version of the API, as a field manager of its own.
type client struct {
	t                          *testing.T
	env                        *testenv.Env
	version, resource, setting string
}

func (c client) apply(name, schedule string) {
	c.t.Helper()
	manifest := fmt.Sprintf(`{apiVersion: examples.kite.test/%s, kind: Backup, metadata: {name: %s}, spec: {%s: %q, target: /%[2]s}}`,
		c.version, name, c.setting, schedule)
	// The server takes a moment to follow a changed CRD.
	testenv.Eventually(c.t, func() error {
		if _, stderr, err := c.env.TryKubectl(manifest, "apply", "--server-side", "--force-conflicts", "--field-manager="+c.version, "-f", "-"); err != nil {
			return fmt.Errorf("%w: %s", err, stderr)
		}
		return nil
	})
}

// sees waits until the client lists just these schedules, with all else intact, and the CronJobs follow them.
func (c client) sees(schedules ...string) {
	c.t.Helper()
	var want []string
	for i, schedule := range schedules {
		name := string(rune('a' + i))
		want = append(want, fmt.Sprintf(`[{%q:%q,"target":"/%s"},%[3]q]`, c.setting, schedule, name))
		c.env.WaitFor("cronjob", name, "spec.schedule", schedule)
	}
	testenv.Eventually(c.t, func() error {
		list, stderr, _ := c.env.TryKubectl("", "get", c.resource, "-o", "json")
		return testenv.Equal(c.resource+stderr, gjson.Get(list, "items.#.[spec,status.cronJob]|@ugly").Raw, "["+strings.Join(want, ",")+"]")
	})
}

func TestAnOperatorMovesToANewVersionAndRetiresTheOld(t *testing.T) {
	t.Parallel()
	cluster := testenv.NewPrivate(t, testenv.APIServerOnly)
	cluster.Needs(testenv.SleepHooks)
	o, work := &operator{t: t, env: cluster.Env, port: testenv.FreePort(t)}, cluster.NewNamespace()
	old, current := client{t, work, "v1alpha1", oldBackups, "cron"}, client{t, work, "v1", newBackups, "schedule"}
	const compare, script = "--compare-crds=installed", versionsExample + ".star"
	refused := func(generated *testenv.Process, want string) {
		t.Helper()
		generated.WaitExit(1)
		if generated.Stdout() != "" || !strings.Contains(generated.Stderr(), want) {
			t.Fatalf("want just the error %q", want)
		}
	}
	migrate := func(want string) {
		kite := work.Start(testenv.Command{Args: []string{"kube", "migrate", backups}})
		kite.WaitExit(0)
		kite.WaitOutput(want)
	}
	last := func() *testenv.Process {
		return o.generate("gen-controller-artifacts", "--controller=after/"+script, compare)
	}

	o.release(o.generate("gen-controller-artifacts", "--controller=before/"+script, compare))
	for _, name := range []string{"a", "b", "c"} {
		old.apply(name, "@daily")
	}
	old.sees("@daily", "@daily", "@daily")
	uids := func() string {
		return work.Kubectl("get", newBackups+",cronjobs", "-o", "jsonpath={.items[0:3].metadata.uid} {.items[5:8].metadata.uid}")
	}
	refused(last(), "v1alpha1: the version is removed while objects may be stored in it")

	// Each client reads and writes objects that the other made. Nobody writes the spec of c again.
	o.release(o.generate("gen-webhook-artifacts", "--webhook="+script, compare))
	current.apply("d", "@daily")
	old.apply("e", "@daily")
	current.apply("a", "@hourly")
	old.apply("b", "@weekly")
	old.apply("d", "@monthly")
	work.Kubectl("patch", newBackups, "e", "--type=merge", "-p", `{"spec":{"schedule":"@yearly"}}`)
	all := []string{"@hourly", "@weekly", "@daily", "@monthly", "@yearly"}
	old.sees(all...)
	current.sees(all...)
	work.WaitFor("cronjob", "c", "metadata.ownerReferences.0.apiVersion", "examples.kite.test/v1")
	identities := uids()

	retiring := []string{"--webhook=" + script, "--var=serve_v1alpha1=false", compare}
	refused(o.generate("gen-webhook-artifacts", retiring...), "v1alpha1: the version is no longer served")
	o.release(o.generate("gen-webhook-artifacts", append(retiring, "--allow-breaking")...))
	refused(last(), "retire it first")
	migrate("v1alpha1 is retired")
	o.release(last())

	// After a restart the server has no cache, and with no webhook it could not read an object that is stored in the old form.
	// A leader would lose its Lease in a slow restart.
	o.stop()
	cluster.StopAPIServer()
	cluster.StartAPIServer()
	o.start()
	current.sees(all...)
	if got := uids(); got != identities {
		t.Errorf("the UIDs went from %s to %s", identities, got)
	}
	if stored := work.Kubectl("get", newBackups, "-o", "json", "--show-managed-fields"); strings.Contains(stored, "examples.kite.test/v1alpha1") {
		t.Errorf("the objects still name the old version: %s", stored)
	}
	if got := work.Get("crd", backups).Get("[spec.conversion,spec.versions.#.name,status.storedVersions]").Raw; got != `[{"strategy":"None"},["v1"],["v1"]]` {
		t.Errorf("the CRD has %s", got)
	}
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		current.apply(name, "@midnight")
	}
	current.sees("@midnight", "@midnight", "@midnight", "@midnight", "@midnight")
	o.running.Stop()
}

// applyLocally applies a stream server-side, with its Service turned into a name for a port on loopback.
func applyLocally(t *testing.T, env *testenv.Env, stream string, port int, flags ...string) *installation {
	t.Helper()
	in := &installation{env: env, webhookPort: port}
	var texts []string
	for _, object := range parseStream(t, stream).Array() {
		text := object.Raw
		switch object.Get("kind").Str {
		case "Deployment":
			in.name = object.Get("metadata.name").Str
		case "Service":
			text = rawjson.Set(text, "spec", `{"type":"ExternalName","externalName":"localhost"}`)
		}
		for _, path := range []string{"spec.conversion.webhook.clientConfig.service", "webhooks.0.clientConfig.service"} {
			if object.Get(path).Exists() {
				text = rawjson.Set(text, path+".port", fmt.Sprint(port))
			}
		}
		texts = append(texts, text)
	}
	if _, stderr, err := env.TryKubectl(strings.Join(texts, "\n"), append([]string{"apply", "--server-side", "--namespace=", "-f", "-"}, flags...)...); err != nil {
		t.Fatalf("kubectl apply: %v\n%s", err, stderr)
	}
	return in
}

// parseStream returns the objects as one JSON list.
func parseStream(t *testing.T, stream string) gjson.Result {
	t.Helper()
	objects, err := input.Objects("the stream", stream)
	if err != nil {
		t.Fatal(err)
	}
	var texts []string
	for _, object := range objects {
		texts = append(texts, object.JSON)
	}
	return gjson.Parse("[" + strings.Join(texts, ",") + "]")
}

// The tutorial's way: the script first runs on the developer's machine, against the cluster that it is then deployed to.
func TestManifestsTakeOverAConversionFromALocalRun(t *testing.T) {
	t.Parallel()
	cluster := testenv.NewPrivate(t, testenv.APIServerOnly)
	cluster.Needs(testenv.SleepHooks)
	cluster.RunFile(filepath.Join(testenv.Root(), "examples", versionsExample, versionsExample+".star"), "--once").WaitExit(0)
	o := &operator{t: t, env: cluster.Env, port: testenv.FreePort(t)}
	o.release(o.generate("gen-webhook-artifacts", "--webhook="+versionsExample+".star"))
	work := cluster.NewNamespace()
	client{t, work, "v1alpha1", oldBackups, "cron"}.apply("a", "@daily")
	client{t, work, "v1", newBackups, "schedule"}.sees("@daily")
	o.stop()
}

const convertingScript = `
keep = lambda obj: obj
CRD = k8s.obj.crd("example.com", "v2", "Site", "sites", versions = {"v1": {"upgrade": keep, "downgrade": keep}})
`

func TestConversionWithCertManager(t *testing.T) {
	t.Parallel()
	generated := generateWebhooks(t, convertingScript+"k8s.apply(CRD)\nk8s.conversion(CRD, path = '/sites')", "--cert-manager", "--watch-namespace=policy")
	generated.WaitExit(0)
	objects := parseStream(t, generated.Stdout())
	for path, want := range map[string]string{
		`0.spec.conversion.webhook.clientConfig`: `{"service":{"namespace":"policy","name":"webhook","path":"/sites"}}`,
		`0.metadata.annotations`:                 `{"cert-manager.io/inject-ca-from":"policy/webhook"}`,
		`#(kind%"*WebhookConfiguration")#`:       `[]`,
	} {
		if got := objects.Get(path).Raw; got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
}

func TestConversionMistakes(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ script, flag, want string }{
		{"k8s.conversion(CRD)", "--name=a", "webhook.star:4: the manifests have no CRD sites.example.com"},
		{"k8s.apply(CRD)\nk8s.conversion(CRD)", "--rule=resource=sites", "only a conversion webhook"},
		{"k8s.apply(CRD)\nk8s.webhook('/a', validate = len)", "--name=a", "nothing serves the upgrade and downgrade functions of sites.example.com"},
	} {
		generated := generateWebhooks(t, convertingScript+c.script, c.flag)
		if generated.Wait() == 0 || generated.Stdout() != "" || !strings.Contains(generated.Stderr(), c.want) {
			t.Errorf("%s: want just the error %q, got %.300s", c.script, c.want, generated.Output())
		}
	}
}

func TestComparingWithAnEarlierRelease(t *testing.T) {
	t.Parallel()
	script := func(spec string) string {
		return `k8s.apply(k8s.obj.crd("example.com", "v1", "Site", "sites", spec = ` + spec + "))\nk8s.control('sites', reconcile = len)"
	}
	const kept = `"gone": "string", "size": "integer", "tier": {"type": "string", "enum": ["a", "b"]}`
	dir := writeFiles(t, map[string]string{
		"first.star":      script("{" + kept + "}"),
		"grown.star":      script("{" + kept + `, "extra": "string"}`),
		"controller.star": script(`{"size": "string", "tier": {"type": "string", "enum": ["a"]}, "owner": {"type": "string", "required": True}}`),
		"none.yaml":       "{apiVersion: v1, kind: ConfigMap}",
	})
	stream := generate(t, dir, "--image=kite", "--controller=first.star").Stdout()
	saved := writeFiles(t, map[string]string{"first.yaml": "\ufeff" + strings.ReplaceAll(stream, "\n", "\r\n")})
	const want = `
  sites.example.com: v1: spec.gone is removed
  sites.example.com: v1: spec.size changes type from integer to string
  sites.example.com: v1: spec.owner is now required`
	for _, earlier := range []string{"first.star", filepath.Join(saved, "first.yaml")} {
		generate(t, dir, "--image=kite", "--controller=grown.star", "--compare-crds", earlier).WaitExit(0)
		broken := generate(t, dir, "--image=kite", "--compare-crds", earlier)
		broken.WaitExit(1)
		for line := range strings.SplitSeq(want+"\nspec.tier no longer takes \"b\"", "\n") {
			if broken.Stdout() != "" || !strings.Contains(broken.Stderr(), line) {
				t.Errorf("against %s, want just an error with %q", earlier, line)
			}
		}
	}
	twice := generate(t, dir, "--image=kite", "--compare-crds=first.star", "--compare-crds=controller.star")
	twice.WaitExit(1)
	twice.WaitOutput("spec.gone is removed")
	allowed := generate(t, dir, "--image=kite", "--compare-crds=first.star", "--allow-breaking")
	allowed.WaitExit(0)
	allowed.WaitOutput("Note: breaking change: sites.example.com: v1: spec.gone is removed")
	// A comparison that cannot be made is no success.
	for source, want := range map[string]string{"none.yaml": "gives no CustomResourceDefinition", "absent.yaml": "no such file", "installed": "no kubeconfig"} {
		failed := generate(t, dir, "--image=kite", "--compare-crds", source)
		failed.WaitExit(1)
		failed.WaitOutput(want)
	}
}
