package kartamod

import (
	"cmp"
	"context"

	"kite/internal/kube"
	"kite/runtime"
)

// declared returns the call's context. In kite's own tests, its requests must be among the
// builtin's Uses; see [kube.Auditing]. kind is that of the receiver's object, if there is one.
func declared(c *runtime.Call, client *kube.Client, kind string) context.Context {
	if !kube.Auditing() {
		return c.Context()
	}
	var rights []kube.Right
	for _, use := range c.Uses() {
		rights = append(rights, kube.Right{Kind: cmp.Or(use.Resource, kind), Subresource: use.Subresource, Verbs: use.Verbs})
	}
	return client.Declare(c.Context(), c.Builtin.Name, rights)
}
