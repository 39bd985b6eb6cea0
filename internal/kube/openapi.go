package kube

import "context"

// OpenAPI returns the OpenAPI v3 document of a resource's group version. Any authenticated user may read it.
func (c *Client) OpenAPI(ctx context.Context, res *Resource) (string, error) {
	document, err := send(ctx, c.rest.Get().AbsPath("/openapi/v3", res.prefix()))
	if err != nil {
		return "", err
	}
	return document, nil
}
