package kube

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kite/internal/kube/rawjson"
)

// Disown takes a field out of those that the default manager has applied, and leaves its value.
// The next apply of another manager can then change it without a conflict. It needs only the verb patch.
func (c *Client) Disown(ctx context.Context, res *Resource, key Key, field ...string) error {
	if c.options.StandIn != nil {
		return nil // it knows no owners of fields
	}
	// An Object has no managedFields, so this reads the server's own text.
	emptyPatch := c.request(http.MethodPatch, res, key, "").SetHeader("Content-Type", string(MergePatch)).Body([]byte("{}"))
	stored, failure := send(ctx, emptyPatch.Param("dryRun", metav1.DryRunAll))
	if failure != nil {
		return failure
	}
	owned := rawjson.Path{"fieldsV1"}
	for _, step := range field {
		owned = append(owned, "f:"+step)
	}
	for i, entry := range gjson.Get(stored, "metadata.managedFields").Array() {
		if entry.Get("manager").Str != DefaultManager || entry.Get("operation").Str != "Apply" || !owned.In(entry).Exists() {
			continue
		}
		at := fmt.Sprint("/metadata/managedFields/", i)
		patch := fmt.Sprintf(`[{"op":"test","path":%q,"value":%s},{"op":"remove","path":%q}]`, at, entry.Raw, at+"/"+strings.Join(owned, "/"))
		_, err := c.Write(ctx, Write{Verb: JSONPatch, Resource: res, Key: key, Body: patch})
		return err
	}
	return nil
}
