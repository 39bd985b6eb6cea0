package typecheck

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"kite/internal/kube"
)

// A Cluster gives a [schema.Catalog] the schemas of a server. It keeps the first failure, and
// gives nothing after that, so the catalog falls back on its other sources.
type Cluster struct {
	ctx    context.Context
	client func() (*kube.Client, error)

	mu  sync.Mutex
	err error
}

// NewCluster returns a cluster that calls connect once, when a kind is first looked up.
func NewCluster(ctx context.Context, connect func() (*kube.Client, error)) *Cluster {
	return &Cluster{ctx: ctx, client: sync.OnceValues(connect)}
}

// Resources implements [schema.Cluster].
func (c *Cluster) Resources() kube.Catalog {
	client, err := c.client()
	if err != nil {
		c.fail(err)
		return nil
	}
	return client.Catalog()
}

const schemaTimeout = 10 * time.Second

// Schemas implements [schema.Cluster].
func (c *Cluster) Schemas(res *kube.Resource) map[string]gjson.Result {
	client, err := c.client()
	if err != nil || c.Err() != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(c.ctx, schemaTimeout)
	defer cancel()
	definitions, err := client.Schemas(ctx, res)
	// An aggregated server may publish no schemas, and that of a new CRD takes a moment.
	if kube.IgnoreNotFound(err) != nil {
		c.fail(fmt.Errorf("reading the schemas of %s: %w", res.APIVersion(), err))
	}
	return definitions
}

func (c *Cluster) fail(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.err = err
}

// Err returns why some schemas are not the cluster's, or nil.
func (c *Cluster) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err
}
