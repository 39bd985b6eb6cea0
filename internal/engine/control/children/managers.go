package children

import (
	"context"
	"slices"

	"github.com/tidwall/gjson"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"kite/internal/engine/control/marks"
	"kite/internal/kube"
)

// inherits reports whether a child's fields may be on record under a manager that its own has replaced:
// the one that all scripts shared at first, or that of the controller's earlier name.
func (f *family) inherits(live *kube.Object) bool {
	return f.owner.fieldManager == kube.DefaultManager && live.AppliedBy != f.owner.manager()
}

func (f *family) previews() bool { return f.config.Client.Options().Preview != nil }

// managerFor returns the manager to apply as. A dry run cannot move fields, so it goes on as the one that has them.
func (f *family) managerFor(live *kube.Object) string {
	if f.previews() && f.inherits(live) && isDefaultManager(live.AppliedBy) {
		return live.AppliedBy
	}
	return f.owner.manager()
}

// takeOverFields moves what earlier managers applied to a child to its own. Otherwise a field that
// the handler drops would stay. It returns the child as it is then, and what it still needs.
func (f *family) takeOverFields(ctx context.Context, d desired, live *kube.Object, needs action) (*kube.Object, action, error) {
	willApply := needs == update || needs == adopt
	if !f.mayHaveEarlierRecords(live, willApply) {
		return live, needs, nil
	}
	fields, err := d.site.client.Fields(ctx, d.Resource, live)
	if err != nil {
		return nil, needs, err
	}
	manager := f.owner.manager()
	hadOwn := fields.AppliedBy(manager) != nil
	earlier := slices.DeleteFunc(fields.Appliers(), func(other string) bool {
		// Beside a record of the child's own, one of the shared manager without kite's marks is another script's.
		isAnothers := hadOwn && !fields.AppliedBy(other).Has(hashField)
		return other == manager || !isDefaultManager(other) || isAnothers
	})
	if len(earlier) == 0 {
		return live, needs, nil
	}
	for _, other := range earlier {
		fields.Merge(other, manager)
	}
	if (hadOwn || len(earlier) > 1) && !willApply && d.Update.updates() {
		// After a rollback two records exist, and the older can have fields that are no longer returned.
		needs = update
	}
	moved, err := d.site.client.StoreFields(ctx, d.Resource, fields)
	return moved, needs, err
}

// mayHaveEarlierRecords reports whether it is worth a request to read all owners of a child's fields.
// The cache shows only the latest apply that has set the controller's label.
func (f *family) mayHaveEarlierRecords(live *kube.Object, willApply bool) bool {
	switch {
	case f.previews() || f.owner.fieldManager != kube.DefaultManager:
		return false
	case f.inherits(live):
		return willApply || isDefaultManager(live.AppliedBy)
	}
	// The times of applies are whole seconds, so that one may not be the latest. The latest owns the digest.
	return willApply && !gjson.Get(live.Applied, "f:metadata.f:annotations.f:"+marks.HashAnnotation).Exists()
}

var hashField = fieldpath.MakePathOrDie("metadata", "annotations", marks.HashAnnotation)
