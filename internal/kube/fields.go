package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"kite/internal/kube/rawjson"
)

// Fields say who owns which field of one version of an object. Caches leave that out.
type Fields struct {
	Object  *Object
	entries []fieldsEntry
}

type fieldsEntry struct {
	metav1.ManagedFieldsEntry
	set *fieldpath.Set
}

func (e fieldsEntry) isApplyOf(manager string) bool {
	return e.Manager == manager && e.Operation == metav1.ManagedFieldsOperationApply && e.Subresource == ""
}

// Fields reads the owners of an object's fields from the server. It fails with
// a conflict if anything but the object's status has changed since the given version.
func (c *Client) Fields(ctx context.Context, res *Resource, known *Object) (*Fields, error) {
	body, failure := send(ctx, c.request(http.MethodGet, res, known.Key, ""))
	if failure != nil {
		return nil, failure
	}
	fields := &Fields{Object: Parse(body)}
	// A watch and a get can show one version differently, as they do for a Service of the type ExternalName.
	isNewer := fields.Object.ResourceVersion != known.ResourceVersion
	if isNewer && slices.ContainsFunc(Changes(known, fields.Object), func(path rawjson.Path) bool { return path[0] != "status" }) {
		return nil, Modified(res, known.Key)
	}
	if !gjson.Get(body, "metadata.managedFields").Exists() {
		if body, failure = send(ctx, c.emptyApply(res, fields.Object)); failure != nil {
			return nil, failure
		}
	}
	for _, stored := range gjson.Get(body, "metadata.managedFields").Array() {
		entry := fieldsEntry{set: fieldpath.NewSet()}
		err := json.Unmarshal([]byte(stored.Raw), &entry.ManagedFieldsEntry)
		if set := stored.Get("fieldsV1"); err == nil && set.Exists() {
			err = entry.set.FromJSON(strings.NewReader(set.Raw))
		}
		if err != nil {
			return nil, fmt.Errorf("the managedFields of %s: %w", res.Describe(known.Key), err)
		}
		fields.entries = append(fields.entries, entry)
	}
	return fields, nil
}

// Modified returns the conflict that the server reports for a write to an older version.
func Modified(res *Resource, key Key) error {
	return Explain(apierrors.NewConflict(res.GroupResource(), key.Name, errors.New("the object has been modified")))
}

// emptyApply returns the dry run of an apply that names no field. If an object's record of owners has
// been erased, the reply has a new one, which gives all fields to the manager before-first-apply.
func (c *Client) emptyApply(res *Resource, obj *Object) *rest.Request {
	body := obj.Get(`{apiVersion,kind,"metadata":metadata.{name,resourceVersion}}`).Raw
	return c.request(http.MethodPatch, res, obj.Key, "").SetHeader("Content-Type", string(Apply)).
		Param("fieldManager", DefaultManager).Param("dryRun", metav1.DryRunAll).Body([]byte(body))
}

// StoreFields writes the owners back, provided that the object is still the version that they were read from.
func (c *Client) StoreFields(ctx context.Context, res *Resource, fields *Fields) (*Object, error) {
	entries := make([]json.RawMessage, len(fields.entries))
	for i, entry := range fields.entries {
		set, err := entry.set.ToJSON()
		if err != nil {
			return nil, err
		}
		entries[i] = json.RawMessage(rawjson.Set(rawjson.Encode(entry.ManagedFieldsEntry), "fieldsV1", string(set)))
	}
	patch := rawjson.Set("{}", "metadata.managedFields", rawjson.Encode(entries))
	patch = rawjson.Set(patch, "metadata.resourceVersion", rawjson.Quote(fields.Object.ResourceVersion))
	return c.Write(ctx, Write{Verb: MergePatch, Resource: res, Key: fields.Object.Key, Body: patch})
}

// Appliers returns the managers that have applied the object.
func (f *Fields) Appliers() (managers []string) {
	for _, entry := range f.entries {
		if entry.isApplyOf(entry.Manager) {
			managers = append(managers, entry.Manager)
		}
	}
	return managers
}

func (f *Fields) indexOf(manager string) int {
	return slices.IndexFunc(f.entries, func(entry fieldsEntry) bool { return entry.isApplyOf(manager) })
}

// AppliedBy returns the fields of a manager's apply, or nil if it has made none.
func (f *Fields) AppliedBy(manager string) *fieldpath.Set {
	if i := f.indexOf(manager); i >= 0 {
		return f.entries[i].set
	}
	return nil
}

// OfOthers returns the fields of all but a manager's apply.
func (f *Fields) OfOthers(manager string) *fieldpath.Set {
	all := fieldpath.NewSet()
	for _, entry := range f.entries {
		if !entry.isApplyOf(manager) {
			all = all.Union(entry.set)
		}
	}
	return all
}

// Merge makes one manager's apply, which must exist, a part of another's.
func (f *Fields) Merge(from, into string) {
	source, target := f.indexOf(from), f.indexOf(into)
	if target < 0 {
		f.entries[source].Manager = into
		return
	}
	f.entries[target].set = f.entries[target].set.Union(f.entries[source].set)
	f.entries = slices.Delete(f.entries, source, source+1)
}

// Give makes a manager's apply the only owner of some fields, and of all below them.
func (f *Fields) Give(fields *fieldpath.Set, manager string) {
	if f.indexOf(manager) < 0 {
		f.entries = append(f.entries, fieldsEntry{set: fieldpath.NewSet(), ManagedFieldsEntry: metav1.ManagedFieldsEntry{
			Manager: manager, Operation: metav1.ManagedFieldsOperationApply, APIVersion: f.Object.Get("apiVersion").Str, FieldsType: "FieldsV1",
		}})
	}
	for i, entry := range f.entries {
		if entry.isApplyOf(manager) {
			f.entries[i].set = entry.set.Union(fields)
		} else {
			f.entries[i].set = entry.set.RecursiveDifference(fields)
		}
	}
}
