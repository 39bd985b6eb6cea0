package kartamod

import (
	"context"
	"slices"

	"kite/internal/karta"
	"kite/internal/karta/live"
	"kite/internal/kube"
	"kite/runtime"
)

// declared returns ctx for a call's requests. In kite's own tests, they must be among the builtin's Uses;
// see [kube.Auditing]. The definitions add what a script has to declare itself: the kind of the
// receiver's object, and the kinds that no built-in definition names.
func declared(ctx context.Context, c *runtime.Call, client *kube.Client, definitions ...karta.Entry) context.Context {
	if !kube.Auditing() {
		return ctx
	}
	var rights []kube.Right
	for _, use := range c.Uses() {
		kinds := []string{use.Resource}
		if use.OfReceiver {
			kinds = []string{live.Spell(definitions[0].Kind)}
		} else if use.Resources != nil {
			kinds = slices.Concat(use.Resources(""), usersKinds(definitions))
		}
		for _, kind := range kinds {
			rights = append(rights, kube.Right{Kind: kind, Subresource: use.Subresource, Verbs: use.Verbs})
		}
	}
	return client.Declare(ctx, c.Builtin.Name, rights)
}

// usersKinds returns all kinds that the entries name, apart from the built-in ones.
func usersKinds(entries []karta.Entry) (kinds []string) {
	for _, entry := range entries {
		if entry.Origin == karta.BuiltIn {
			continue
		}
		kinds = append(kinds, live.Spell(entry.Kind))
		if d := entry.Definition; d != nil {
			for _, child := range d.ChildKinds {
				kinds = append(kinds, live.Spell(child))
			}
			kinds = append(kinds, live.Resources(d.References()...)...)
		}
	}
	return kinds
}
