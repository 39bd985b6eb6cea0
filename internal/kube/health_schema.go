package kube

import (
	"context"
	"fmt"
	"time"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	"kite/internal/kube/rawjson"
)

// A new CRD's schema is published just after its kind is served. A kind that has none after this long never will.
const (
	publicationTime = 3 * time.Second
	publicationPoll = 100 * time.Millisecond
)

// awaitsFirstStatus reports whether a custom resource's schema declares conditions, and no controller has written a status yet.
func (c *Client) awaitsFirstStatus(ctx context.Context, res *Resource, obj *Object) (bool, error) {
	root, err := c.publishedSchema(ctx, res)
	if err != nil {
		return false, fmt.Errorf("cannot read the schema of %s: %w", res, err)
	}
	definition := root.Get("properties.status")
	if !definition.Get("properties.conditions").Exists() {
		return false, nil
	}
	defaults := gjson.ParseBytes(prune(gjson.Parse(orEmpty(definition.Get("default").Raw)), definition))
	for key, value := range obj.Get("status").Map() {
		isEmpty := value.Type == gjson.Null || value.IsArray() && len(value.Array()) == 0
		if !isEmpty && !rawjson.Same(value, rawjson.Member(defaults, key)) {
			return false, nil
		}
	}
	return true, nil
}

// publishedSchema returns a custom kind's schema, or nothing if the server has none or keeps it from this user.
func (c *Client) publishedSchema(ctx context.Context, res *Resource) (gjson.Result, error) {
	if res.schema != "" || c.options.StandIn != nil {
		return gjson.Parse(res.schema), nil
	}
	s := c.schemas.of(res)
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Now().Before(s.expires) && (s.root.Exists() || s.unpublished) {
		return s.root, nil
	}
	var root gjson.Result
	deadline := time.Now().Add(publicationTime)
	err := wait.PollUntilContextCancel(ctx, publicationPoll, true, func(ctx context.Context) (done bool, err error) {
		root, err = c.readSchema(ctx, res)
		if apierrors.IsForbidden(err) {
			return true, nil
		}
		return root.Exists() || s.unpublished || time.Now().After(deadline), IgnoreNotFound(err)
	})
	if err != nil {
		return root, err
	}
	s.storeLocked(root)
	s.unpublished = !root.Exists()
	return root, nil
}
