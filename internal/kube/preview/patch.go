package preview

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/tidwall/gjson"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kite/internal/kube"
	"kite/internal/kube/rawjson"
)

// edit returns the result of a patch or an apply.
func (w *write) edit(ctx context.Context) (*kube.Object, error) {
	if !w.written {
		return w.backend.dryRun(ctx, w.Write)
	}
	resource := w.Resource.GroupResource()
	if version := gjson.Get(w.Body, "metadata.resourceVersion").Str; version != "" && version != w.result.ResourceVersion {
		return nil, kube.Explain(apierrors.NewConflict(resource, w.Key.Name, errors.New("the object has been modified")))
	}
	if w.Verb == kube.Apply {
		return w.reapply(ctx)
	}
	text, err := w.Patched(w.result.JSON)
	if err != nil {
		const code = http.StatusUnprocessableEntity
		return nil, kube.Explain(apierrors.NewGenericServerResponse(code, "patch", resource, w.Key.Name, err.Error(), 0, true))
	}
	// The server is asked for the sum of the writes so far.
	sum, next := w.Write, edited(w.result, text)
	switch {
	case !w.invented():
		sum.Verb = kube.MergePatch
		sum.Body = mergeDiff(w.real.JSON, rawjson.Set(text, "metadata.resourceVersion", rawjson.Quote(w.real.ResourceVersion)))
		next, err = w.backend.dryRun(ctx, sum)
	case w.Subresource == "":
		sum.Verb = kube.Create
		sum.Body = text
		next, err = w.tryAsNew(ctx, sum)
	}
	if err != nil {
		return nil, err
	}
	return w.within(next.JSON), nil
}

// within returns the result with as much of text as the write's endpoint can change.
func (w *write) within(text string) *kube.Object {
	switch {
	case w.Subresource == "status":
		text = rawjson.Copy(w.result.JSON, text, "status")
	case w.Resource.HasStatus:
		text = rawjson.Copy(text, w.result.JSON, "status")
	}
	for _, field := range []string{"uid", "resourceVersion", "deletionTimestamp", "deletionGracePeriodSeconds"} {
		text = rawjson.Copy(text, w.result.JSON, "metadata."+field)
	}
	return edited(w.result, text)
}

// reapply lays an apply over earlier writes. Only the server knows who owns
// which field, so its answer decides those that this manager names or named.
func (w *write) reapply(ctx context.Context) (reply *kube.Object, err error) {
	text := w.result.JSON
	switch {
	case !w.invented():
		reply, err = w.backend.dryRun(ctx, w.Write)
		if err == nil {
			text = merged(text, mergeDiff(w.real.JSON, reply.JSON))
		}
	case w.Subresource == "" && w.earlier != "":
		reply, err = w.tryAsNew(ctx, w.Write)
	default:
		reply = kube.Parse(merged(text, w.Body))
	}
	if err != nil {
		return nil, err
	}
	for _, body := range []string{w.earlier, w.Body} {
		text = copyNamed(text, reply.JSON, gjson.Parse(body), "")
	}
	next := w.within(text)
	next.Applied, next.AppliedBy = cmp.Or(reply.Applied, next.Applied), cmp.Or(reply.AppliedBy, next.AppliedBy)
	return next, nil
}

// copyNamed copies the values at the paths of a mapping's leaves.
func copyNamed(to, from string, names gjson.Result, prefix string) string {
	for key, value := range names.Map() {
		if path := prefix + gjson.Escape(key); value.IsObject() {
			to = copyNamed(to, from, value, path+".")
		} else {
			to = rawjson.Copy(to, from, path)
		}
	}
	return to
}

// mergeDiff and merged take only JSON mappings, for which they cannot fail.
func mergeDiff(before, after string) string {
	patch, _ := jsonpatch.CreateMergePatch([]byte(before), []byte(after))
	return string(patch)
}

func merged(text, patch string) string {
	result, _ := jsonpatch.MergePatch([]byte(text), []byte(patch))
	return string(result)
}
