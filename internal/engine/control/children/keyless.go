package children

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"kite/internal/kube"
)

// Some lists accept an item without its key, as a ServiceAccount's secrets do. Once an update has stored
// such an item, the server fails every apply to the object, and tells why only in this message.
var keylessItemError = regexp.MustCompile(
	`(?s)failed to (?:create manager for existing fields|create typed live object).*?\s((?:\.\w+)+): element (\d+): associative list with keys has an element that omits`)

// keylessItem returns the JSON pointer to the stored item that an apply has failed on, or "" if it had another cause.
func keylessItem(failure error) string {
	if failure == nil {
		return ""
	}
	match := keylessItemError.FindStringSubmatch(failure.Error())
	if match == nil {
		return ""
	}
	return strings.ReplaceAll(match[1], ".", "/") + "/" + match[2]
}

// removeItem removes a list's item, provided that the child is still the given version.
func (f *family) removeItem(ctx context.Context, d desired, live *kube.Object, pointer string) (*kube.Object, error) {
	if f.previews() {
		return nil, fmt.Errorf("its item %s has no key; a real run removes that first, which a dry run cannot look past", pointer)
	}
	f.config.Log.Info("removing an item that has no key, since it blocks every apply", "object", f.describeParent(), "child", d.String(), "item", pointer)
	patch := fmt.Sprintf(`[{"op":"replace","path":"/metadata/resourceVersion","value":%q},{"op":"remove","path":%q}]`, live.ResourceVersion, pointer)
	return d.site.client.Write(ctx, kube.Write{Verb: kube.JSONPatch, Resource: d.Resource, Key: d.Key, Body: patch, Manager: f.owner.manager()})
}
