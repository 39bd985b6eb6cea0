package children

import (
	"context"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"kite/internal/kube"
	"kite/internal/kube/rawjson"
)

// repair updates a child whose merged object the server has refused as invalid, if the cause is a
// field that the manifest does not name: another writer's port of the same name, say, or the default
// of a strategy that is no longer wanted. It returns nil, nil if that is not the cause.
//
//  1. Dry runs find the fewest such fields without which the merged object is valid.
//  2. Those are put on record as applied by kite.
//  3. The next apply does not name them, so the server removes them in the same step as it updates the rest.
func (f *family) repair(ctx context.Context, d desired, live *kube.Object, ours bool, refusal error) (*kube.Object, error) {
	client := d.site.client
	if client.Previewed(d.Resource, d.Key) {
		return nil, nil
	}
	fields, err := client.Fields(ctx, d.Resource, live)
	if err != nil {
		return nil, err
	}
	update := f.updateOf(d, fields.Object, ours)
	outcome := newForecast(update, fields)
	search := culpritSearch{original: complaintsOf(refusal), without: func(removed []fieldpath.Path) ([]complaint, error) {
		trial := outcome.patch(removed)
		trial.DryRun = true
		_, err := client.Write(ctx, trial)
		if apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsForbidden(err) {
			return complaintsOf(err), nil
		}
		return nil, err
	}}
	culprits, err := search.find(outcome.extras())
	if len(culprits) == 0 || err != nil {
		return nil, err
	}

	f.config.Log.Info("removing fields that would make a child invalid",
		"object", f.describeParent(), "child", d.String(), "fields", fieldpath.NewSet(culprits...).String())
	if f.previews() {
		return client.Write(ctx, outcome.patch(culprits))
	}
	fields.Give(fieldpath.NewSet(culprits...), update.Manager)
	if live, err = client.StoreFields(ctx, d.Resource, fields); err != nil {
		return nil, err
	}
	return client.Write(ctx, f.updateOf(d, live, ours))
}

// A forecast works out what an update would make of a child without some of its fields.
// An apply cannot be tried that way, since it cannot ask for the removal of another's field.
type forecast struct {
	update         kube.Write
	manifest, live gjson.Result
	// owned has the fields of all managers, and dropped those that only the update's manager owns.
	owned, dropped *fieldpath.Set
}

func newForecast(update kube.Write, fields *kube.Fields) forecast {
	others := fields.OfOthers(update.Manager)
	mine := fields.AppliedBy(update.Manager)
	if mine == nil {
		mine = fieldpath.NewSet()
	}
	return forecast{
		update:   update,
		manifest: gjson.Parse(kube.WithoutServerFields(update.Body)),
		live:     gjson.Parse(kube.WithoutServerFields(fields.Object.JSON)),
		owned:    others.Union(mine), dropped: mine.Difference(others),
	}
}

// isDropped reports whether an extra is one that the apply removes anyway.
func (c forecast) isDropped(extra fieldpath.Path) bool {
	below, all := c.dropped, c.owned
	for _, step := range extra {
		below, all = below.WithPrefix(step), all.WithPrefix(step)
	}
	return (c.dropped.Has(extra) || !below.Empty()) && below.Equals(all)
}

// extras returns the values that the update would leave in place. Metadata is never to blame.
func (c forecast) extras() (found []fieldpath.Path) {
	merger{keeps: func(extra fieldpath.Path) bool {
		if *extra[0].FieldName != "metadata" && !c.isDropped(extra) {
			found = append(found, extra)
		}
		return true
	}}.merge(c.manifest, c.live, c.owned, nil)
	return found
}

// patch returns the write that makes the merged object without some extras.
func (c forecast) patch(removed []fieldpath.Path) kube.Write {
	gone := fieldpath.NewSet(removed...)
	keeps := func(extra fieldpath.Path) bool { return !gone.Has(extra) && !c.isDropped(extra) }
	merged := merger{keeps}.merge(c.manifest, c.live, c.owned, nil)
	patch := c.update
	patch.Verb, patch.Body = kube.MergePatch, string(rawjson.Replacing(c.live, gjson.Parse(merged)))
	return patch
}
