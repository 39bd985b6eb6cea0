package kube

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
)

// A Right is a set of verbs on one resource, in the terms of RBAC.
type Right struct {
	// Kind is any spelling that [Client.Resolve] takes.
	Kind, Subresource string
	Verbs             []string
	// Namespaces is empty for all, and so is Name.
	Namespaces []string
	Name       string
}

// The rest of this file serves kite's own tests. It compares each request with the
// rights that were declared for it, since the generated RBAC rules are only as good as those.

// Auditing reports whether an undeclared request ends the process. If not, declaring does nothing.
var Auditing = sync.OnceValue(func() bool { return os.Getenv("KITE_TEST_AUDIT") != "" })

// An audit holds the standing declarations of one client.
type audit struct {
	// mu guards the rest.
	mu sync.Mutex
	// client is nil until something is declared. Until then nothing is checked.
	client *Client
	// standing holds the rights of the engine and of the caches, which work under no builtin's context.
	standing map[string]Right
	// forChildren gives, by a controller's label, its rights on a kind that it watches with that label.
	forChildren map[string][]func(kind string) Right
	// resources remembers each kind, which may leave the catalog while its watch goes on.
	resources map[string]*Resource
}

// audits maps a client's *rest.Config to its *audit.
var audits sync.Map

type declarationKey struct{}

type declaration struct {
	builtin string
	rights  []Right
}

// Declare returns a context whose requests must be within the rights of a builtin's call.
func (c *Client) Declare(ctx context.Context, builtin string, rights []Right) context.Context {
	var watches []Right
	for _, right := range rights {
		if slices.Contains(right.Verbs, "watch") {
			watches = append(watches, Right{Kind: right.Kind, Verbs: []string{"list", "watch"}})
		}
	}
	c.withAudit(func(a *audit) { a.add(watches...) })
	return context.WithValue(ctx, declarationKey{}, declaration{builtin, rights})
}

// DeclareController allows a controller's requests from now on. Which kinds its children
// have shows only when it watches them, and forChild then gives the right on each.
func (c *Client) DeclareController(name string, rights []Right, forChild func(kind string) Right) {
	c.withAudit(func(a *audit) {
		a.add(rights...)
		label := ControllerLabel + "=" + name
		a.forChildren[label] = append(a.forChildren[label], forChild)
	})
}

// withAudit leaves out a dry run, which also reads what it pretends to write.
func (c *Client) withAudit(change func(*audit)) {
	found, audited := audits.Load(c.config)
	if !audited || c.options.Preview != nil {
		return
	}
	a := found.(*audit)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.client = c
	change(a)
}

// add needs the lock.
func (a *audit) add(rights ...Right) {
	for _, right := range rights {
		a.standing[fmt.Sprint(right)] = right
	}
}

// startAudit makes each connection from config check its requests.
func startAudit(config *rest.Config) {
	a := &audit{standing: map[string]Right{}, forChildren: map[string][]func(string) Right{}, resources: map[string]*Resource{}}
	audits.Store(config, a)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return auditedTransport{next, a} })
}

type auditedTransport struct {
	next  http.RoundTripper
	audit *audit
}

func (t auditedTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if err := t.audit.check(r); err != nil {
		// A script could catch an error, and the engine would recover from a panic.
		fmt.Fprintln(os.Stderr, "UNDECLARED REQUEST:", err)
		os.Exit(70)
	}
	return t.next.RoundTrip(r)
}

// WrappedRoundTripper lets client-go reach the connections.
func (t auditedTransport) WrappedRoundTripper() http.RoundTripper { return t.next }

func (a *audit) check(r *http.Request) error {
	asked, isResource := accessOf(r)
	a.mu.Lock()
	defer a.mu.Unlock()
	if !isResource || a.client == nil {
		return nil
	}
	firstLabel, _, _ := strings.Cut(r.URL.Query().Get("labelSelector"), ",")
	for _, forChild := range a.forChildren[firstLabel] {
		a.add(forChild(asked.resource.String()))
	}
	standing := slices.Collect(maps.Values(a.standing))
	call, inBuiltin := r.Context().Value(declarationKey{}).(declaration)
	switch {
	case !inBuiltin && a.allows(standing, asked), inBuiltin && a.allows(call.rights, asked):
		return nil
	case !inBuiltin && a.client.Cluster() != "":
		return nil // no rules are generated for the children in another cluster
	case !inBuiltin:
		return fmt.Errorf("%s %s is not among the engine's needs", asked.verb, r.URL.Path)
	case asked.verb == "list" && a.allows(standing, asked) && strings.Contains(r.URL.Query().Get("fieldSelector"), "metadata.name="):
		return nil // a cache settles a write in doubt, for whoever reads it next
	}
	return fmt.Errorf("%s %s is not among the Uses of %s", asked.verb, r.URL.Path, call.builtin)
}

// allows needs the lock.
func (a *audit) allows(rights []Right, asked access) bool {
	return slices.ContainsFunc(rights, func(right Right) bool {
		if !slices.Contains(right.Verbs, asked.verb) {
			return false
		}
		if res, err := a.client.Known(right.Kind); err == nil {
			a.resources[right.Kind] = res
		}
		res := a.resources[right.Kind]
		if right.Kind != asked.resource.String() && (res == nil || res.GroupResource() != asked.resource) {
			return false
		}
		statusInObject := right.Subresource == "status" && asked.subresource == "" && res != nil && !res.HasStatus
		anyNamespace := len(right.Namespaces) == 0 || res != nil && !res.Namespaced
		return (right.Subresource == asked.subresource || statusInObject) &&
			(anyNamespace || slices.Contains(right.Namespaces, asked.namespace)) &&
			(right.Name == "" || asked.name == "" || right.Name == asked.name)
	})
}

// An access is a request as RBAC sees it.
type access struct {
	resource                           schema.GroupResource
	verb, subresource, namespace, name string
}

var resourcePath = regexp.MustCompile(`^/(?:api|apis/([^/]+))/[^/]+/(?:namespaces/([^/]+)/)?([^/]+)(?:/([^/]+))?(?:/([^/]+))?$`)

// accessOf returns false for discovery, schemas and the like, which anyone may read.
func accessOf(r *http.Request) (access, bool) {
	parts := resourcePath.FindStringSubmatch(r.URL.Path)
	if parts == nil {
		return access{}, false
	}
	asked := access{
		resource:  schema.GroupResource{Group: parts[1], Resource: parts[3]},
		namespace: parts[2], name: parts[4], subresource: parts[5],
	}
	if parts[1] == "" && parts[3] == "status" {
		asked = access{resource: schema.GroupResource{Resource: "namespaces"}, name: parts[2], subresource: "status"}
	}
	asked.verb = map[string]string{http.MethodPost: "create", http.MethodPut: "update"}[r.Method]
	switch {
	case asked.verb != "":
	case r.Method != http.MethodGet || asked.name != "":
		asked.verb = strings.ToLower(r.Method)
	case r.URL.Query().Has("watch"):
		asked.verb = "watch"
	default:
		asked.verb = "list"
	}
	return asked, true
}
