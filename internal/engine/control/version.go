package control

import (
	"slices"
	"strings"

	"kite/internal/kube"
)

// announceKind logs the version that handlers will see. Where the script left the choice to the
// cluster, a new version of a CRD changes their objects' fields at the next start.
func (l *loop) announceKind() {
	primary := l.kinds.primary
	l.log.Info("watching "+primary.String(), "version", primary.Version)

	readings, _ := kube.ParseKind(l.spec.Kind)
	if !primary.Custom() || slices.ContainsFunc(readings, func(name kube.KindName) bool { return name.Version == primary.Version }) {
		return
	}
	var served []string
	for _, res := range l.client.Catalog() {
		if res.Is(primary.Group, primary.Plural) {
			served = append(served, res.Version)
		}
	}
	if len(served) > 1 {
		l.log.Warn("the kind has several versions, and handlers get the one that the cluster prefers; name a version to keep it",
			"served", strings.Join(served, ","), "kind", primary.APIVersion()+"/"+primary.Kind)
	}
}
