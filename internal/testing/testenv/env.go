package testenv

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"kite/internal/localcluster"
)

// An Env is one test's namespace in a cluster, with an administrator's access.
type Env struct {
	// Namespace is unique, so it also serves to name cluster-scoped objects. In a view made by In it is the given one.
	Namespace string
	// Kubeconfig is the path of the administrator's kubeconfig; Config and Dynamic are the same user.
	Kubeconfig string
	Config     *rest.Config
	Dynamic    dynamic.Interface

	t         testing.TB
	cluster   *cluster
	leftovers *leftovers
}

// New gives the test a fresh namespace in the shared cluster.
func New(t testing.TB) *Env {
	t.Helper()
	c, err := sharedCluster()
	check(t, err)
	made := &leftovers{}
	t.Cleanup(func() { check(t, made.remove(c.dynamic)) })
	return newEnv(t, c, made)
}

func newEnv(t testing.TB, c *cluster, made *leftovers) *Env {
	t.Helper()
	e := &Env{Kubeconfig: c.Kubeconfig, Config: rest.CopyConfig(c.config), Dynamic: c.dynamic, t: t, cluster: c, leftovers: made}
	return e.NewNamespace()
}

var notInNames = regexp.MustCompile(`[^a-z0-9]+`)

// NewNamespace gives the test another fresh namespace.
func (e *Env) NewNamespace() *Env {
	e.t.Helper()
	stem := notInNames.ReplaceAllString(strings.ToLower(e.t.Name()), "-")
	fresh := e.In(strings.TrimRight(stem[:min(len(stem), 24)], "-") + "-" + randomName())
	// Pods are refused until the ServiceAccount exists; making it is quicker than waiting for it.
	fresh.Apply(fmt.Sprintf(`
apiVersion: v1
kind: Namespace
metadata: {name: %s}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: default}`, fresh.Namespace))
	return fresh
}

// In returns a view of another namespace. In("") lists across all of them.
func (e *Env) In(namespace string) *Env {
	view := *e
	view.Namespace = namespace
	return &view
}

// For returns a view that fails t, a subtest, in place of the test that made e.
func (e *Env) For(t testing.TB) *Env {
	view := *e
	view.t = t
	return &view
}

// Kubectl runs the real kubectl, in the namespace unless args name another, and returns its standard output.
func (e *Env) Kubectl(args ...string) string {
	e.t.Helper()
	stdout, _, err := e.TryKubectl("", args...)
	check(e.t, err)
	return stdout
}

var yamlInBraces = regexp.MustCompile(`^\s*\{\s*\w`)

// TryKubectl is Kubectl with standard input and standard error.
func (e *Env) TryKubectl(stdin string, args ...string) (stdout, stderr string, err error) {
	e.t.Helper()
	config := e.cluster.config
	kubeconfig := e.writeKubeconfig(config)
	var out, errOut bytes.Buffer
	ctx, cancel := context.WithTimeout(context.Background(), Timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, e.cluster.Kubectl, args...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+kubeconfig, "KUBECACHEDIR="+filepath.Dir(kubeconfig), "KUBERC=off")
	if yamlInBraces.MatchString(stdin) {
		stdin = "---\n" + stdin // or an older kubectl takes it for JSON
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &out, &errOut
	if err = cmd.Run(); err != nil {
		err = fmt.Errorf("kubectl %s: %w\n%s", strings.Join(args, " "), err, &errOut)
	}
	return out.String(), errOut.String(), err
}

// leftovers remembers what a test must remove from the shared cluster.
type leftovers struct {
	// namespaced holds each kind and namespace that the test touched, clusterScoped each object that it made.
	namespaced, clusterScoped sync.Map
}

type place struct {
	resource schema.GroupVersionResource
	name     string
}

var namespaces = schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}

func (l *leftovers) remove(client dynamic.Interface) error {
	ctx := context.Background()
	var failures error
	note := func(err error) {
		if !apierrors.IsNotFound(err) {
			failures = errors.Join(failures, err)
		}
	}
	for key := range l.clusterScoped.Range {
		made := key.(place)
		note(client.Resource(made.resource).Delete(ctx, made.name, metav1.DeleteOptions{}))
	}
	// Finalizers whose controller has gone would keep the namespace controller busy for ever.
	// This is only a courtesy, and the test may have removed the kind, so errors are passed over.
	for key := range l.namespaced.Range {
		used := key.(place)
		if _, ours := l.clusterScoped.Load(place{namespaces, used.name}); !ours {
			continue
		}
		objects := client.Resource(used.resource).Namespace(used.name)
		list, err := objects.List(ctx, metav1.ListOptions{})
		if err != nil {
			continue
		}
		for _, item := range list.Items {
			if len(item.GetFinalizers()) > 0 {
				_, _ = objects.Patch(ctx, item.GetName(), types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
			}
		}
	}
	return failures
}

// FreePort returns a loopback port that no other test of this package is given.
func FreePort(t testing.TB) int {
	t.Helper()
	port, err := localcluster.FreePort()
	check(t, err)
	return port
}

// CompatDir returns KITE_COMPAT_DIR, a folder of other projects' files that kite
// must work with. Where it is not set the test is skipped.
func CompatDir(t testing.TB) string {
	t.Helper()
	dir := os.Getenv("KITE_COMPAT_DIR")
	if dir == "" {
		t.Skip("KITE_COMPAT_DIR is not set")
	}
	return dir
}

func randomName() string { return strings.ToLower(rand.Text()[:6]) }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
