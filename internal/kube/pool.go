package kube

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
	"weak"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// poolPatience is how long a pool keeps a client that nobody asks for and nobody holds.
const poolPatience = 5 * time.Minute

// A Pool makes the clients for clusters besides the default one, and reuses them while their
// settings stay the same. New credentials give a new client. The zero value is ready for use.
type Pool struct {
	// mu guards the rest, and the entries.
	mu      sync.Mutex
	entries map[fingerprint]*pooled
}

// A fingerprint stands for all settings of a client.
type fingerprint [sha256.Size]byte

type pooled struct {
	// client is there for as long as anything holds it: kept, a script's variable or a watch.
	client weak.Pointer[Client]
	kept   *Client
	asked  time.Time
	expiry *time.Timer
}

// Client returns the client for some options. It sends no request.
func (p *Pool) Client(options Options) (*Client, error) {
	id, err := fingerprintOf(options)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	var client *Client
	entry := p.entries[id]
	if entry != nil {
		client = entry.client.Value()
	}
	if client == nil {
		if client, err = newClient(options, new(reach)); err != nil {
			return nil, err
		}
		entry = p.addLocked(id, client)
	}
	entry.kept, entry.asked = client, time.Now()
	entry.expiry.Reset(poolPatience)
	return client, nil
}

func fingerprintOf(options Options) (fingerprint, error) {
	settings := options.KubeconfigData
	if settings == "" {
		// The file may have got other credentials.
		loaded, err := options.fileLoader().RawConfig()
		if err != nil {
			return fingerprint{}, unusableKubeconfig(err)
		}
		text, err := clientcmd.Write(loaded)
		if err != nil {
			return fingerprint{}, unusableKubeconfig(err)
		}
		settings = string(text)
	}
	choices := []string{options.Kubeconfig, options.Context, options.Namespace, options.Server, options.TLSServerName}
	return sha256.Sum256(fmt.Appendf(nil, "%q%q%s", choices, options.AllowedHosts, settings)), nil
}

func (p *Pool) addLocked(id fingerprint, client *Client) *pooled {
	maps.DeleteFunc(p.entries, func(_ fingerprint, entry *pooled) bool { return entry.client.Value() == nil })
	if p.entries == nil {
		p.entries = map[fingerprint]*pooled{}
	}
	entry := &pooled{client: weak.Make(client)}
	entry.expiry = time.AfterFunc(poolPatience, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		entry.dropLocked()
	})
	p.entries[id] = entry
	return entry
}

// dropLocked does no harm to whoever still holds the client, which connects again by itself.
func (entry *pooled) dropLocked() {
	if entry.kept != nil {
		utilnet.CloseIdleConnectionsFor(entry.kept.reach)
	}
	entry.kept = nil
}

// Clients returns those that still exist, the last asked for first.
func (p *Pool) Clients() (clients []*Client) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, entry := range slices.SortedFunc(maps.Values(p.entries), func(a, b *pooled) int { return b.asked.Compare(a.asked) }) {
		if client := entry.client.Value(); client != nil {
			clients = append(clients, client)
		}
	}
	return clients
}

// Latest returns the client for a cluster that was last asked for, or nil; see [Client.Cluster].
func (p *Pool) Latest(cluster string) *Client {
	for _, client := range p.Clients() {
		if client.Cluster() == cluster {
			return client
		}
	}
	return nil
}

// Close drops all clients.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, entry := range p.entries {
		entry.expiry.Stop()
		entry.dropLocked()
	}
	p.entries = nil
}

// Cluster returns the server's address for a client of a [Pool], and "" for the default client.
// The address has no credentials, and is spelt so that it can be stored in a list.
func (c *Client) Cluster() string {
	if c.reach == nil {
		return ""
	}
	return c.reach.cluster
}

// preparePooled puts the client's reach in front of connections that it shares with no other.
func (c *Client) preparePooled() error {
	address, _, err := rest.DefaultServerUrlFor(c.config)
	if err != nil {
		return err
	}
	address.User, address.RawQuery, address.Fragment = nil, "", ""
	c.reach.cluster = strings.ReplaceAll(strings.TrimSuffix(address.String(), "/"), ",", "%2C")
	if c.config.Proxy == nil {
		// client-go caches no transport that has this set.
		c.config.Proxy = utilnet.NewProxierWithNoProxyCIDR(http.ProxyFromEnvironment)
	}
	c.config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		c.reach.next = next
		return c.reach
	})
	return nil
}

// Verify fails unless the server answers to the client's credentials now.
func (c *Client) Verify(ctx context.Context) error {
	var err error
	if len(c.Catalog()) == 0 {
		err = c.Rediscover(ctx)
	} else if _, failure := send(ctx, c.rest.Get().AbsPath("/version")); failure != nil {
		err = failure
	}
	if err != nil {
		return fmt.Errorf("cannot use the API server at %s: %w; %s", c.config.Host, err, noCluster)
	}
	return nil
}
