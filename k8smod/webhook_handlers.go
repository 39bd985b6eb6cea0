package k8smod

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/tidwall/gjson"
	"go.starlark.net/starlark"
	admissionv1 "k8s.io/api/admission/v1"

	"kite/internal/engine/admission"
	"kite/internal/kube/rawjson"
	"kite/internal/values/object"
	"kite/runtime"
)

// admissionHandlers are a script's functions for one path. Either may be nil.
type admissionHandlers struct{ validate, mutate *runtime.Callback }

func (h admissionHandlers) review(ctx context.Context, r admission.Request) (verdict admission.Verdict, err error) {
	subject, warnings := r.Subject(), new(warningList)
	noteIfSecret(subject)
	call := func(fn *runtime.Callback, use func(starlark.Value) error) error {
		args := starlark.Tuple{object.DictFromJSON(subject)}
		if fn.Accepts(2) {
			args = append(args, requestValue(r, warnings))
		}
		return fn.Call(ctx, args, use)
	}
	verdict.Allowed = true
	if h.validate != nil {
		err = call(h.validate, func(v starlark.Value) (err error) {
			verdict, err = readVerdict(v)
			return err
		})
	}
	if err == nil && verdict.Allowed && h.mutate != nil && r.Mutable() {
		err = call(h.mutate, func(v starlark.Value) (err error) {
			verdict.Edited, err = readEdited(v, subject)
			return err
		})
	}
	verdict.Warnings = slices.Concat(verdict.Warnings, warnings.all())
	return verdict, err
}

func readVerdict(v starlark.Value) (verdict admission.Verdict, err error) {
	const want = `a dict such as {"allowed": False, "message": "why"}`
	result, ok := v.(starlark.IterableMapping)
	if !ok {
		return verdict, fmt.Errorf("returned %s, want %s", v.Type(), want)
	}
	field := func(name string) starlark.Value {
		if value, found, _ := result.Get(starlark.String(name)); found {
			return value
		}
		return starlark.None
	}
	allowed, ok := field("allowed").(starlark.Bool)
	if !ok {
		return verdict, fmt.Errorf(`"allowed" is %s, want %s`, field("allowed").Type(), want)
	}
	message, ok := field("message").(starlark.String)
	if !ok && field("message") != starlark.None {
		return verdict, fmt.Errorf(`"message": %w`, runtime.WrongType(field("message"), "string"))
	}
	verdict.Allowed, verdict.Message = bool(allowed), string(message)
	if warnings := field("warnings"); warnings != starlark.None {
		if verdict.Warnings, err = runtime.AsStrings(warnings); err != nil {
			return verdict, fmt.Errorf(`"warnings": %w`, err)
		}
	}
	return verdict, nil
}

func readEdited(v starlark.Value, subject string) (string, error) {
	if checkObject(v) != nil {
		return "", fmt.Errorf("returned %s, want the object, edited or not", v.Type())
	}
	edited, err := object.ToJSON(v)
	if err == nil && gjson.Get(edited, "kind").Str != gjson.Get(subject, "kind").Str {
		err = errors.New("returned a dict of another kind or none, want the whole object")
	}
	return edited, err
}

// A warningList has a lock because a script can keep request.warn and call it later.
type warningList struct {
	mu    sync.Mutex
	texts []string
}

func (w *warningList) all() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.texts)
}

func (w *warningList) add(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var text string
	if err := starlark.UnpackArgs(b.Name(), args, kwargs, "message", &text); err != nil {
		return nil, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.texts = append(w.texts, text)
	return starlark.None, nil
}

var requestClass = &runtime.Class{
	Name: "k8s.request",
	Doc: "An admission request: operation, old_object, user (username, uid, groups, extra), dry_run, uid, name, namespace, " +
		"resource and subresource. warn(message) shows a warning to the user.",
}

// RequestFields returns the names of the fields of a webhook's request.
func RequestFields() []string {
	return requestValue(admission.Request{AdmissionRequest: new(admissionv1.AdmissionRequest)}, nil).(starlark.HasAttrs).AttrNames()
}

func requestValue(r admission.Request, warnings *warningList) starlark.Value {
	var old starlark.Value = starlark.None
	if r.OldObject.Raw != nil {
		text := string(r.OldObject.Raw)
		noteIfSecret(text)
		old = object.DictFromJSON(text)
	}
	return object.NewRecord(requestClass.Name, starlark.StringDict{
		"operation": starlark.String(r.Operation), "old_object": old, "user": object.DictFromJSON(rawjson.Encode(r.UserInfo)),
		"dry_run": starlark.Bool(r.IsDryRun()), "uid": starlark.String(r.UID), "name": starlark.String(r.Name),
		"namespace": starlark.String(r.Namespace), "resource": starlark.String(r.Resource.Resource), "subresource": starlark.String(r.SubResource),
		"warn": starlark.NewBuiltin("request.warn", warnings.add),
	})
}
