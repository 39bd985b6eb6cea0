package children

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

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
	client := f.config.Client
	if client.Previewed(d.Resource, d.Key) {
		return nil, nil
	}
	fields, err := client.Fields(ctx, d.Resource, live)
	if err != nil {
		return nil, err
	}
	update := f.updateOf(d, fields.Object, ours)
	r := newRepair(update, fields)
	obstacles, err := fewestToRemove(r.extras(), blamedFields(refusal), func(removed []fieldpath.Path) (bool, error) {
		trial := r.patch(removed)
		trial.DryRun = true
		_, err := client.Write(ctx, trial)
		if apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsForbidden(err) {
			return false, nil
		}
		return err == nil, err
	})
	if len(obstacles) == 0 || err != nil {
		return nil, err
	}

	f.config.Log.Info("removing fields that would make a child invalid",
		"object", f.describeParent(), "child", d.String(), "fields", fieldpath.NewSet(obstacles...).String())
	if f.previews() {
		return client.Write(ctx, r.patch(obstacles))
	}
	fields.Give(fieldpath.NewSet(obstacles...), update.Manager)
	if live, err = client.StoreFields(ctx, d.Resource, fields); err != nil {
		return nil, err
	}
	return client.Write(ctx, f.updateOf(d, live, ours))
}

// A repair works out what an update would make of a child without some of its fields.
type repair struct {
	update         kube.Write
	manifest, live gjson.Result
	// owned has the fields of all managers, and dropped those that only the update's manager owns.
	owned, dropped *fieldpath.Set
}

func newRepair(update kube.Write, fields *kube.Fields) repair {
	others := fields.OfOthers(update.Manager)
	mine := fields.AppliedBy(update.Manager)
	if mine == nil {
		mine = fieldpath.NewSet()
	}
	return repair{
		update:   update,
		manifest: gjson.Parse(kube.WithoutServerFields(update.Body)),
		live:     gjson.Parse(kube.WithoutServerFields(fields.Object.JSON)),
		owned:    others.Union(mine), dropped: mine.Difference(others),
	}
}

// isDropped reports whether an extra is one that the apply removes anyway.
func (r repair) isDropped(extra fieldpath.Path) bool {
	below, all := r.dropped, r.owned
	for _, step := range extra {
		below, all = below.WithPrefix(step), all.WithPrefix(step)
	}
	return (r.dropped.Has(extra) || !below.Empty()) && below.Equals(all)
}

// extras returns the values that the update would leave in place. Metadata is never to blame.
func (r repair) extras() (found []fieldpath.Path) {
	merger{keeps: func(extra fieldpath.Path) bool {
		if *extra[0].FieldName != "metadata" && !r.isDropped(extra) {
			found = append(found, extra)
		}
		return true
	}}.merge(r.manifest, r.live, r.owned, nil)
	return found
}

// patch returns the write that makes the merged object without some extras.
func (r repair) patch(removed []fieldpath.Path) kube.Write {
	gone := fieldpath.NewSet(removed...)
	merged := merger{keeps: func(extra fieldpath.Path) bool { return !gone.Has(extra) && !r.isDropped(extra) }}.merge(r.manifest, r.live, r.owned, nil)
	patch := r.update
	patch.Verb, patch.Body = kube.MergePatch, string(rawjson.Replacing(r.live, gjson.Parse(merged)))
	return patch
}

var subscript = regexp.MustCompile(`\[[^\]]*\]`)

// blamedFields returns the keys that lead to each field that a refusal names.
func blamedFields(refusal error) (blamed [][]string) {
	status, ok := errors.AsType[*apierrors.StatusError](refusal)
	if !ok || status.ErrStatus.Details == nil {
		return nil
	}
	for _, cause := range status.ErrStatus.Details.Causes {
		blamed = append(blamed, strings.Split(subscript.ReplaceAllString(cause.Field, ""), "."))
	}
	return blamed
}

// closeness counts the keys that the path to an extra shares with that to a blamed field.
func closeness(extra fieldpath.Path, blamed [][]string) (most int) {
	keys := slices.DeleteFunc(slices.Clone(extra), func(step fieldpath.PathElement) bool { return step.FieldName == nil })
	for _, field := range blamed {
		shared := 0
		for shared < min(len(keys), len(field)) && *keys[shared].FieldName == field[shared] {
			shared++
		}
		most = max(most, shared)
	}
	return most
}

// fewestToRemove returns extras without which the object is valid, and of which none can be spared; or none.
// It begins with those next to the blamed fields, since removing others, such as a Job's selector, is itself invalid.
func fewestToRemove(extras []fieldpath.Path, blamed [][]string, valid func(removed []fieldpath.Path) (bool, error)) ([]fieldpath.Path, error) {
	slices.SortStableFunc(extras, func(a, b fieldpath.Path) int { return closeness(b, blamed) - closeness(a, blamed) })
	for n := 1; n <= len(extras); n++ {
		if n < len(extras) && closeness(extras[n], blamed) == closeness(extras[n-1], blamed) {
			continue
		}
		ok, err := valid(extras[:n])
		if err != nil {
			return nil, err
		}
		if ok {
			return spare(extras[:n], extras[:n], valid)
		}
	}
	return nil, nil
}

// spare takes out of removed those of the candidates that the object is valid with, trying them by halves.
func spare(removed, candidates []fieldpath.Path, valid func([]fieldpath.Path) (bool, error)) ([]fieldpath.Path, error) {
	rest := slices.DeleteFunc(slices.Clone(removed), fieldpath.NewSet(candidates...).Has)
	switch ok, err := valid(rest); {
	case ok || err != nil:
		return rest, err
	case len(candidates) == 1:
		return removed, nil
	}
	// The later half is further from the blame, and so is the first to be spared.
	half := len(candidates) / 2
	removed, err := spare(removed, candidates[half:], valid)
	if err != nil {
		return nil, err
	}
	return spare(removed, candidates[:half], valid)
}
