package kube

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/utils/lru"

	"kite/internal/base/hosts"
)

// Options say which cluster to use, and how. The zero value is kubectl's default
// cluster or, in a Pod, its service account.
type Options struct {
	Kubeconfig, Context, Namespace string
	// KubeconfigData is the text of a kubeconfig, to use in place of any file.
	KubeconfigData string
	// Server and TLSServerName override those of the kubeconfig.
	Server, TLSServerName string
	// AllowedHosts, unless it is empty, limits the server, its redirects and the kubeconfig's proxy.
	AllowedHosts hosts.List
	// QPS and Burst set a client-side rate limit. There is none by default.
	QPS   float32
	Burst int
	// Preview, if set, turns every write into a server-side dry run, and collects the results.
	Preview Preview
	// StandIn, if set, answers in place of a cluster. No kubeconfig is read, and nothing is sent.
	StandIn StandIn
	// Impersonate, if set, is the user whose rights the requests have.
	Impersonate string
	// OnMissingRight, if set, is told the message of each request that RBAC refuses.
	OnMissingRight func(message string)
	UserAgent      string
	Log            *slog.Logger
}

// A Client talks to one cluster. It is safe for concurrent use.
type Client struct {
	// Namespace is the one asked for, else that of the context or the Pod.
	Namespace string
	// Context is the name of the kubeconfig context, if there is one.
	Context string

	options   Options
	config    *rest.Config
	rest      *rest.RESTClient
	backend   Backend
	directory directory
	schemas   schemas
	events    eventHistory
	// reach is nil unless the client is from a [Pool].
	reach *reach
	// polledKinds holds each schema.GroupResource of which the log has said that it is polled.
	polledKinds sync.Map

	// mu guards caches, and their counts of users.
	mu     sync.RWMutex
	caches []*Cache
}

const noCluster = "pass --kubeconfig or --context, or try the script on a throwaway cluster with --local"

// ErrNoCluster says that nothing names a cluster, as opposed to one that fails to answer.
var ErrNoCluster = errors.New("found no kubeconfig ($KUBECONFIG, ~/.kube/config) and no in-cluster credentials; " + noCluster)

// Connect loads the configuration and reads the server's catalog.
func Connect(ctx context.Context, options Options) (*Client, error) {
	c, err := newClient(options, nil)
	if err != nil {
		return nil, err
	}
	if err := c.Verify(ctx); err != nil {
		return nil, err
	}
	return c, nil
}

// newClient sends no request. r is nil except for a [Pool].
func newClient(options Options, r *reach) (*Client, error) {
	if options.Log == nil {
		options.Log = slog.New(slog.DiscardHandler)
	}
	c := &Client{options: options, reach: r}
	if options.StandIn != nil {
		c.config, c.Namespace, c.Context = standInConfig(), options.Namespace, options.Context
		return c, c.prepare()
	}
	if options.KubeconfigData == "" {
		return c, unusableKubeconfig(c.configure(options.fileLoader()))
	}
	parsed, err := parseKubeconfig(options.KubeconfigData, options.Context)
	if err == nil {
		err = c.configure(clientcmd.NewNonInteractiveClientConfig(*parsed, options.Context, options.overrides(), nil))
	}
	if err != nil {
		return nil, fmt.Errorf("kubeconfig_data: %w", err)
	}
	return c, nil
}

func unusableKubeconfig(err error) error {
	_, denied := errors.AsType[*hosts.DeniedError](err)
	switch {
	case err == nil, denied:
		return err
	case clientcmd.IsEmptyConfig(err):
		return ErrNoCluster
	}
	return fmt.Errorf("kubeconfig: %w; %s", err, noCluster)
}

func (o Options) overrides() *clientcmd.ConfigOverrides {
	overrides := &clientcmd.ConfigOverrides{CurrentContext: o.Context}
	overrides.Context.Namespace = o.Namespace
	overrides.ClusterInfo.Server, overrides.ClusterInfo.TLSServerName = o.Server, o.TLSServerName
	return overrides
}

// fileLoader reads what kubectl would read or, failing that, the Pod's credentials.
func (o Options) fileLoader() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules, rules.WarnIfAllMissing = o.Kubeconfig, nil, false
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, o.overrides())
}

func (c *Client) configure(loader clientcmd.ClientConfig) (err error) {
	if c.config, err = loader.ClientConfig(); err != nil {
		return err
	}
	if c.Namespace, _, err = loader.Namespace(); err != nil {
		return err
	}
	if raw, err := loader.RawConfig(); err == nil {
		c.Context = raw.CurrentContext
	}
	if c.options.Context != "" {
		c.Context = c.options.Context
	}
	if err := checkHosts(c.config, c.options.AllowedHosts); err != nil {
		return err
	}
	return c.prepare()
}

// checkHosts leaves out a proxy from the environment, which no script has chosen.
func checkHosts(config *rest.Config, allowed hosts.List) error {
	if len(allowed) == 0 {
		return nil
	}
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return err
	}
	if err := allowed.Check(server); err != nil || config.Proxy == nil {
		return err
	}
	proxy, err := config.Proxy(&http.Request{URL: server})
	if err == nil && proxy != nil {
		err = allowed.Check(proxy)
	}
	if err != nil {
		return fmt.Errorf("proxy-url: %w", err)
	}
	return nil
}

// prepare makes all that sends requests, from c.config.
func (c *Client) prepare() error {
	c.backend = apiServer{c}
	if c.options.StandIn != nil {
		c.backend = c.options.StandIn
	}
	if c.options.Impersonate != "" {
		c.config.Impersonate = rest.ImpersonationConfig{UserName: c.options.Impersonate}
	}
	if report := c.options.OnMissingRight; report != nil {
		c.config.Wrap(func(next http.RoundTripper) http.RoundTripper { return refusalTransport{next, report} })
	}
	if c.options.Preview != nil {
		c.backend = c.options.Preview.Wrap(c.config.Host, c.backend)
	}
	c.config.UserAgent, c.config.QPS = c.options.UserAgent, -1
	c.config.WarningHandlerWithContext = &warnings{log: c.options.Log, seen: lru.New(256)}
	if Auditing() && c.options.StandIn == nil {
		startAudit(c.config)
	}
	rereadToken(c.config)
	c.config.Wrap(func(next http.RoundTripper) http.RoundTripper { return checkedTransport{next} })
	if c.reach != nil {
		if err := c.preparePooled(); err != nil {
			return err
		}
	}
	if len(c.options.AllowedHosts) > 0 {
		c.config.Wrap(c.options.AllowedHosts.Guard)
	}
	httpClient, err := rest.HTTPClientFor(c.config)
	if err != nil {
		return err
	}
	c.directory.turn, c.directory.pace = make(chan struct{}, 1), rate.NewLimiter(rate.Every(200*time.Millisecond), 3)
	c.directory.current.Store(new(snapshot))
	if c.directory.server, err = discovery.NewDiscoveryClientForConfigAndClient(c.config, httpClient); err != nil {
		return err
	}
	limited := rest.CopyConfig(c.config)
	limited.NegotiatedSerializer = scheme.Codecs.WithoutConversion()
	limited.GroupVersion = &schema.GroupVersion{} // or errors would put every kind in the group meta.k8s.io
	if c.options.QPS > 0 {
		limited.QPS, limited.Burst = c.options.QPS, c.options.Burst
		if limited.Burst <= 0 {
			limited.Burst = max(1, int(limited.QPS))
		}
	}
	c.rest, err = rest.UnversionedRESTClientForConfigAndClient(limited, httpClient)
	return err
}

// Options returns what the client was made with.
func (c *Client) Options() Options { return c.options }

// Config returns a copy of the connection settings, with no rate limit.
func (c *Client) Config() *rest.Config { return rest.CopyConfig(c.config) }

// Close stops all caches.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, cache := range c.caches {
		cache.stop()
	}
	c.caches = nil
}

// request starts a request on a resource, or on one object if key has a name.
func (c *Client) request(method string, res *Resource, key Key, subresource string) *rest.Request {
	r := c.rest.Verb(method).AbsPath(res.prefix()).NamespaceIfScoped(key.Namespace, key.Namespace != "").Resource(res.Plural)
	if key.Name != "" {
		r = r.Name(key.Name)
	}
	if subresource != "" {
		r = r.SubResource(subresource)
	}
	return r
}

// warnings logs each of the server's warnings once.
type warnings struct {
	log  *slog.Logger
	seen *lru.Cache
}

type quietKey struct{}

// Quietly returns a context whose requests log no warnings. It suits those about kinds that the script never named.
func Quietly(ctx context.Context) context.Context { return context.WithValue(ctx, quietKey{}, true) }

func (w *warnings) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	if ctx.Value(quietKey{}) != nil {
		return
	}
	if _, seen := w.seen.Get(text); !seen {
		w.seen.Add(text, struct{}{})
		w.log.Warn("the API server warns: " + text)
	}
}
