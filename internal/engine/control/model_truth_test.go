package control_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"kite/internal/testing/testenv"
)

// A past has every version of a namespace's objects, straight from the server. All
// kinds are in one etcd, so their resource versions tell what came before what.
type past struct {
	t   *testing.T
	env *testenv.Env

	mu sync.Mutex
	// versions are by "Kind/name", oldest first.
	versions map[string][]testenv.Object
}

func (c *chaos) recordPast() *past {
	p := &past{t: c.t, env: c.Env, versions: map[string][]testenv.Object{}}
	for _, plural := range watched {
		resource := schema.GroupVersionResource{Version: "v1", Resource: plural}
		if plural == "sites" || plural == "pumps" {
			resource.Group = siteCRD.Group
		}
		client := c.Dynamic.Resource(resource).Namespace(c.Namespace)
		list, err := client.List(c.t.Context(), metav1.ListOptions{})
		if err != nil {
			c.t.Fatal(err)
		}
		source := &cache.ListWatch{WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return client.Watch(ctx, options)
		}}
		events, err := watchtools.NewRetryWatcherWithContext(c.t.Context(), list.GetResourceVersion(), source)
		if err != nil {
			c.t.Fatal(err)
		}
		go p.record(events)
	}
	return p
}

func (p *past) record(events watch.Interface) {
	for event := range events.ResultChan() {
		if obj, ok := event.Object.(*unstructured.Unstructured); ok && event.Type != watch.Deleted {
			text, _ := obj.MarshalJSON()
			id := obj.GetKind() + "/" + obj.GetName()
			p.mu.Lock()
			p.versions[id] = append(p.versions[id], testenv.Object{Result: gjson.ParseBytes(text)})
			p.mu.Unlock()
		}
	}
}

// catchUp waits until each watch has shown all that has happened so far.
func (p *past) catchUp() {
	for kind, apiVersion := range map[string]string{"Site": siteCRD.APIVersion, "Pump": pumpCRD.APIVersion, "ConfigMap": "v1", "Secret": "v1"} {
		p.env.Apply(fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: the-end}}", apiVersion, kind))
		testenv.Eventually(p.t, func() error {
			p.mu.Lock()
			defer p.mu.Unlock()
			return testenv.Equal("versions of the last "+kind, len(p.versions[kind+"/the-end"]), 1)
		})
	}
}

func versionOf(obj testenv.Object) int { return obj.Int("metadata.resourceVersion") }

// untruths returns each time that a site was called ready when a script knew better.
func (p *past) untruths(scripts []string) error {
	p.catchUp()
	p.mu.Lock()
	defer p.mu.Unlock()
	var problems []error
	for _, name := range siteNames {
		var before testenv.Object
		for _, site := range p.versions["Site/"+name] {
			if err := errors.Join(p.checkVerdicts(scripts, before, site), checkSum(site)); err != nil {
				problems = append(problems, fmt.Errorf("version %d of %s, with the status %s: %w", versionOf(site), name, site.Get("status"), err))
			}
			before = site
		}
	}
	return errors.Join(problems...)
}

const shares = `status.conditions.#(type%"kite/Ready.*")#`

// checkSum holds a Ready that is True against the verdicts of all scripts.
func checkSum(site testenv.Object) error {
	if site.Str(readyStatus) != "True" {
		return nil
	}
	generation := site.Int(`status.conditions.#(type=="Ready").observedGeneration`)
	for _, share := range site.Get(shares).Array() {
		if share.Get("status").Str != "True" || int(share.Get("observedGeneration").Int()) != generation {
			return fmt.Errorf("it is ready for generation %d, though %s is not", generation, share.Get("type"))
		}
	}
	return nil
}

// checkVerdicts finds the scripts that say True in a version, and holds that against their children.
func (p *past) checkVerdicts(scripts []string, before, site testenv.Object) error {
	var problems []error
	for _, script := range scripts {
		report := testenv.Object{Result: site.Get("status." + script)}
		verdict := fmt.Sprintf(`status.conditions.#(type=="kite/Ready.%s").status`, script)
		if site.Int(shares+"|#") == 0 {
			verdict = readyStatus
		}
		// With two scripts, only a changed report shows who has written Ready.
		isAuthor := len(scripts) == 1 || verdict != readyStatus || report.Raw != before.Get("status."+script).Raw
		if site.Str(verdict) != "True" || !isAuthor {
			continue
		}
		for _, part := range report.Get("parts").Array() {
			if !p.mayHaveBeenWell(part.Str, report, site) {
				problems = append(problems, fmt.Errorf("%s says True, though %s was unhealthy or not as returned", script, part))
			}
		}
	}
	return errors.Join(problems...)
}

// mayHaveBeenWell reports whether a child had a good version that kite could still believe in: one
// from before the site's, and no older than what the handler saw. A watch may lag, but never goes back.
func (p *past) mayHaveBeenWell(part string, report, site testenv.Object) bool {
	oldest := report.Int("saw." + gjson.Escape(part))
	return slices.ContainsFunc(p.versions[childOf(site.Name(), part)], func(child testenv.Object) bool {
		asReturned := child.Str("metadata.annotations.rev") == report.Str("rev") &&
			child.Str("metadata.ownerReferences.0.uid") == site.Str("metadata.uid")
		healthy := child.Str(readyStatus) != "False"
		return asReturned && healthy && oldest <= versionOf(child) && versionOf(child) < versionOf(site)
	})
}
