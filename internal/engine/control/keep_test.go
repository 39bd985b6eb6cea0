package control_test

import (
	"encoding/base64"
	"strings"
	"testing"

	"kite/internal/testing/testenv"
)

func (h health) inspect(t *testing.T) string {
	inspector := testenv.Start(t, testenv.Command{Args: []string{"inspect", strings.TrimPrefix(h.flag(), "--health-address=")}})
	inspector.WaitExit(0)
	return strings.Join(strings.Fields(inspector.Stdout()), " ")
}

func TestInspectShowsWhatCachesKeep(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	large := base64.StdEncoding.EncodeToString(make([]byte, 75_000))
	env.Apply("{apiVersion: v1, kind: Secret, metadata: {name: token}, data: {small: YQ==, large: " + large + "}}")
	for _, c := range []struct {
		reads, want string
		flags       []string
	}{
		{reads: "secret.metadata.name", want: "1 1 KiB only metadata"},
		{reads: "secret.data.small", want: "1 1 KiB data.small"},
		{reads: "len(str(secret))", want: "1 98 KiB everything, for script.star:2"},
		{reads: "secret.data.small", want: "1 98 KiB everything", flags: []string{"--whole-objects"}},
	} {
		health := newHealth(t)
		kite := env.Run("def reconcile(secret):\n    print('read', "+c.reads+")\nk8s.control('secret', reconcile = reconcile)", append(c.flags, health.flag())...)
		kite.WaitOutput("read")
		if got := health.inspect(t); !strings.Contains(got, "secrets "+env.Namespace+" "+c.want+" CONTROLLER") {
			t.Errorf("%s: got %q, want %q", c.reads, got, c.want)
		}
		kite.Stop()
	}
}

// The script reads nothing but names, and its own writes go to fields that it does not read.
func TestChangesToCutFieldsRunHandlersAsBefore(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	things := env.InstallCRD("Thing")
	for name, c := range map[string]struct{ kind, apiVersion, ignored string }{
		"metadata only": {kind: "ConfigMap", apiVersion: "v1"},
		"custom":        {kind: "Thing", apiVersion: things.APIVersion, ignored: "metadata: {annotations: {note: new}}"},
	} {
		t.Run(name, func(t *testing.T) {
			env, kind := env.For(t).NewNamespace(), map[string]string{"ConfigMap": "configmap", "Thing": things.Name}[c.kind]
			put := func(name string) {
				env.Apply("{apiVersion: " + c.apiVersion + ", kind: " + c.kind + ", metadata: {name: " + name + "}, data: {a: '1'}}")
			}
			kite := env.Run(`
def reconcile(obj):
    k8s.patch(obj, {"data": {"own": "write"}})
    print("pass over", obj.metadata.name)
k8s.control("` + kind + `", reconcile = reconcile)`)
			// The watch delivers in order, so each marker comes after all that went before it.
			passesBefore := func(marker string) int {
				put(marker)
				kite.WaitOutput("pass over " + marker)
				return kite.Count("pass over one")
			}
			put("one")
			kite.WaitOutput("pass over one")
			if c.ignored != "" {
				env.Patch(kind, "one", c.ignored)
			}
			expect(t, "passes after an own write", passesBefore("first"), 1)
			env.Patch(kind, "one", "data: {a: '2'}")
			kite.WaitCount("pass over one", 2)
			expect(t, "passes after another's change", passesBefore("second"), 2)
			kite.Stop()
		})
	}
}

// k8s.status returns the cached object if it has nothing to write. Given a copy from elsewhere, the analysis does not know that.
func TestAnUnforeseenReadTurnsTrimmingOff(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	things := env.InstallCRD("Thing")
	env.Apply("{apiVersion: " + things.APIVersion + ", kind: Thing, metadata: {name: one}, spec: {size: 3}}")
	kite := env.Run(`
def reconcile(thing):
    copy = {"apiVersion": thing.apiVersion, "kind": thing.kind, "metadata": {"name": thing.metadata.name, "uid": thing.metadata.uid}}
    print("size", k8s.status(copy, {}).spec.size)
k8s.control("` + things.Name + `", reconcile = reconcile)`)
	kite.WaitOutput("size 3")
	kite.Stop()
	expect(t, "reads of None", kite.Count("size None"), 0)
	expect(t, "restarts", kite.Count("starts again with whole objects"), 1)
}

func TestAWriteThatChangesNothingHidesNoChange(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	env.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: one, annotations: {seen: 'yes'}}}")
	watches, writes := new(testenv.Gate), new(testenv.Gate)
	writes.Close()
	command := env.Script(`
def reconcile(config):
    print("begins")
    k8s.annotate(config, {"seen": "yes"})
    print("ends")
k8s.control("configmap", reconcile = reconcile, field_selector = "metadata.name=one")`)
	command.Proxy = env.NewProxy()
	command.Proxy.SetHook(func(x *testenv.Exchange) {
		if x.IsWrite() {
			x.Await(writes)
		}
		holdWatches(watches)(x)
	})
	kite := env.Start(command)
	kite.WaitOutput("begins")
	watches.Close()
	env.Patch("configmap", "one", "metadata: {annotations: {other: change}}")
	writes.Open()
	kite.WaitOutput("ends")
	watches.Open()
	kite.WaitCount("begins", 2)
}
