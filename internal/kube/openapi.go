package kube

import (
	"context"

	"github.com/tidwall/gjson"
)

// Schemas returns the OpenAPI v3 definitions of a resource's group version, by name. Any authenticated user may read them.
// Most of the server's document describes paths, and is never held.
func (c *Client) Schemas(ctx context.Context, res *Resource) (map[string]gjson.Result, error) {
	body, failure := openStream(ctx, c.rest.Get().AbsPath("/openapi/v3", res.prefix()))
	if failure != nil {
		return nil, failure
	}
	defer func() { _ = body.Close() }()
	var r replyReader
	only := func(wanted string, member func(string) error) func(string) error {
		return func(name string) error {
			if name != wanted {
				return r.decoder.SkipValue()
			}
			return r.members(member)
		}
	}
	definitions := map[string]gjson.Result{}
	err := r.read(body, only("components", only("schemas", func(name string) error {
		value, err := r.decoder.ReadValue()
		definitions[name] = gjson.ParseBytes(value)
		return err
	})))
	if err != nil {
		return nil, Explain(err)
	}
	return definitions, nil
}
