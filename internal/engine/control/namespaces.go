package control

import (
	"context"
	"fmt"
	"slices"

	"kite/internal/base/trim"
	"kite/internal/engine/control/watches"
	"kite/internal/kube"
)

// This file follows the namespaces that [Spec.NamespaceLabels] chooses. To all else it is one more selector.

const namespaceKind = "core/v1/Namespace"

// CheckScope returns why the spec does not suit the resource of its Kind, or nil.
func (s Spec) CheckScope(primary *kube.Resource) error {
	if s.NamespaceLabels == "" || primary.Namespaced {
		return nil
	}
	return fmt.Errorf("namespace_labels: %s are in no namespace; choose among them with labels=", primary)
}

// watchNamespaces opens and shuts the gate, if there is one.
func (l *loop) watchNamespaces() error {
	if l.gate == nil {
		return nil
	}
	if err := l.spec.CheckScope(l.kinds.primary); err != nil {
		return err
	}
	var keep *trim.Fields
	if l.trimsCaches {
		keep = new(trim.Fields)
	}
	_, err := l.startWatch(l.kinds.namespaces, Selection{Labels: l.spec.NamespaceLabels}.cached(keep, kube.Shard{}), func(change kube.Change) {
		switch isNews := l.gate.Choose(change); {
		case !isNews, change.Initial:
		case change.New != nil:
			l.log.Info("a namespace has joined the selection", "namespace", change.Key().Name)
		default:
			l.log.Info("a namespace has left the selection", "namespace", change.Key().Name)
		}
	})
	return err
}

func newGate(spec *Spec) *watches.Gate {
	if spec.NamespaceLabels == "" {
		return nil
	}
	return watches.NewGate()
}

// selectsNamespace asks the server, since the gate may lag.
func (l *loop) selectsNamespace(ctx context.Context, name string) (bool, error) {
	if l.gate == nil {
		return true, nil
	}
	found, err := l.client.ListMetadata(ctx, kube.Query{Resource: l.kinds.namespaces, Labels: l.spec.NamespaceLabels}.Named(name))
	return slices.ContainsFunc(found, func(namespace *kube.Object) bool { return namespace.Name == name }), err
}
