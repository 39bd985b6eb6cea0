package children

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"

	"kite/internal/kube"
	"kite/internal/kube/rawjson"
)

// recreate replaces a child that refused an update, provided the new one would be accepted.
func (f *family) recreate(ctx context.Context, d desired, live *kube.Object) (*kube.Object, error) {
	if err := f.checkReplacement(ctx, d, live); err != nil {
		return nil, fmt.Errorf("it cannot be updated, and its replacement would be refused: %w", err)
	}
	if d.Held {
		return nil, nil
	}
	if err := f.parent.ConfirmUnchanged(ctx); err != nil {
		return nil, err
	}
	if err := d.site.delete(ctx, d.Resource, live); err != nil {
		return nil, err
	}
	f.config.Log.Info("recreating a child, since an immutable field changed", "object", f.describeParent(), "child", d.String())
	created, err := f.create(ctx, d)
	if apierrors.IsConflict(err) {
		// A finalizer holds the old one. Its deletion will run the parent again.
		return nil, nil
	}
	return created, err
}

// checkReplacement returns why the server would refuse the new child once the old one is gone, or nil.
// A dry run can only try it beside the old one, which uses up quota and holds its ports and addresses.
func (f *family) checkReplacement(ctx context.Context, d desired, live *kube.Object) error {
	tryToCreate := func(manifest string) error {
		_, err := d.site.client.Write(ctx, kube.Write{Verb: kube.Create, Resource: d.Resource, Key: d.Key, Body: manifest, DryRun: true})
		return err
	}
	manifest := f.owner.marked(d, d.JSON)
	if d.Resource.Is("", "services") {
		manifest = withoutAllocations(manifest, live)
	}
	err := tryToCreate(manifest)
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	// Quota is checked last, so the manifest has passed all other checks.
	if needed, exceeds := parseExcess(err); exceeds {
		old, _ := parseExcess(tryToCreate(kube.WithoutServerFields(live.JSON)))
		if needed.fitsInPlaceOf(old) {
			return nil
		}
	}
	return err
}

// withoutAllocations leaves the node ports and addresses that the live Service holds to the server's choice.
func withoutAllocations(manifest string, live *kube.Object) string {
	var held []string
	for _, value := range live.Get(`[spec.ports.#.nodePort,spec.healthCheckNodePort,spec.clusterIPs]|@flatten`).Array() {
		if value.Str != "None" {
			held = append(held, value.String())
		}
	}
	fields := []string{"spec.healthCheckNodePort", "spec.clusterIP"}
	for i := range gjson.Get(manifest, "spec.ports.#").Int() {
		fields = append(fields, fmt.Sprintf("spec.ports.%d.nodePort", i))
	}
	for _, field := range fields {
		if slices.Contains(held, gjson.Get(manifest, field).String()) {
			manifest = rawjson.Delete(manifest, field)
		}
	}
	if slices.Contains(held, gjson.Get(manifest, "spec.clusterIPs.0").String()) {
		manifest = rawjson.Delete(manifest, "spec.clusterIPs")
	}
	return manifest
}

// An excess is what the server says of the resources in which an object would pass a quota.
type excess struct{ requested, used, limited map[string]resource.Quantity }

var quotaRefusal = regexp.MustCompile(`exceeded quota: \S+, requested: (\S+), used: (\S+), limited: (\S+)`)

func parseExcess(err error) (_ excess, found bool) {
	if !apierrors.IsForbidden(err) {
		return excess{}, false
	}
	parts := quotaRefusal.FindStringSubmatch(err.Error())
	if parts == nil {
		return excess{}, false
	}
	return excess{parseAmounts(parts[1]), parseAmounts(parts[2]), parseAmounts(parts[3])}, true
}

func parseAmounts(text string) map[string]resource.Quantity {
	amounts := map[string]resource.Quantity{}
	for entry := range strings.SplitSeq(text, ",") {
		name, value, _ := strings.Cut(entry, "=")
		amounts[name], _ = resource.ParseQuantity(value)
	}
	return amounts
}

// fitsInPlaceOf reports whether the quota has room once what old requested is given back.
func (e excess) fitsInPlaceOf(old excess) bool {
	for name, requested := range e.requested {
		freed, known := old.requested[name]
		if !known && strings.HasPrefix(name, "count/") {
			// The server refuses a copy of a Job before it looks at quota.
			freed = requested
		}
		after := e.used[name].DeepCopy()
		after.Sub(freed)
		after.Add(requested)
		if after.Cmp(e.limited[name]) > 0 {
			return false
		}
	}
	return true
}
