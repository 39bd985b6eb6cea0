package crd

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"kite/internal/base/jsontree"
)

// Breaking names the changes from an earlier definition that can break its clients or lose what they stored.
func Breaking(earlier, next Definition) (found []string) {
	for _, path := range []string{"spec.scope", "spec.names.kind"} {
		if old, now := earlier.get(path).Str, next.get(path).Str; old != now {
			found = append(found, fmt.Sprintf("%s changes from %s to %s", path, old, now))
		}
	}
	for _, name := range missing(earlier.get("spec.names.shortNames"), next.get("spec.names.shortNames")) {
		found = append(found, "the short name "+name+" is removed")
	}
	for _, old := range earlier.Versions() {
		for _, change := range versionChanges(earlier, old, next) {
			found = append(found, old.Name+": "+change)
		}
	}
	return found
}

func versionChanges(earlier Definition, old Version, next Definition) (found []string) {
	now, kept := next.Version(old.Name)
	stored := slices.Contains(earlier.storedVersions(), old.Name)
	switch {
	case !kept && stored:
		return []string{"the version is removed while objects may be stored in it; retire it first with kite kube migrate"}
	case !kept && old.Served:
		return []string{"the version is removed while it is served"}
	case !kept, !old.Served && !stored:
		return nil
	case old.Served && !now.Served:
		found = append(found, "the version is no longer served")
	}
	for _, name := range []string{"status", "scale"} {
		if old.subresources.Get(name).Exists() && !now.subresources.Get(name).Exists() {
			found = append(found, "the subresource "+name+" is removed")
		}
	}
	if !old.subresources.Get("status").Exists() && now.subresources.Get("status").Exists() {
		found = append(found, "the subresource status is new, so an ordinary write no longer sets the status")
	}
	for _, path := range missing(old.selectable, now.selectable) {
		found = append(found, strings.TrimPrefix(path, ".")+" is no longer a selectable field")
	}
	c := compare(old, now)
	found = slices.Concat(found, c.losses, c.refusals)
	if storage := next.storageVersion(); !next.HasWebhook() && storage.Name != now.Name {
		for _, loss := range Losses(now, storage) {
			found = append(found, fmt.Sprintf("objects are stored as %s with no conversion, and there %s", storage.Name, loss))
		}
	}
	return found
}

// missing returns the texts of an old list that a new one lacks.
func missing(old, now gjson.Result) []string {
	return slices.DeleteFunc(texts(old), func(text string) bool { return slices.Contains(texts(now), text) })
}

// Losses names what an object loses if it is taken for another version without being converted.
func Losses(from, to Version) []string { return compare(from, to).losses }

// A comparison holds the ways in which a schema takes less than an old one.
type comparison struct {
	// losses are fields that are dropped or mean something else. refusals are values that are no longer valid.
	losses, refusals []string
}

func compare(old, now Version) *comparison {
	c := new(comparison)
	c.schema("", old.schema, now.schema)
	return c
}

func (c *comparison) schema(path string, old, now gjson.Result) {
	place := cmp.Or(path, "the object")
	if !now.Exists() {
		c.losses = append(c.losses, place+" is removed")
		return
	}
	oldTypes, newTypes := typesOf(old), typesOf(now)
	refused := func(oldType string) bool { return !takes(newTypes, oldType) }
	if slices.ContainsFunc(oldTypes, refused) || len(oldTypes) == 0 && len(newTypes) > 0 {
		from := cmp.Or(strings.Join(oldTypes, " or "), "any")
		c.losses = append(c.losses, fmt.Sprintf("%s changes type from %s to %s", place, from, strings.Join(newTypes, " or ")))
		return
	}
	for _, change := range narrowings(old, now) {
		c.refusals = append(c.refusals, place+" "+change)
	}
	if items := old.Get("items"); items.Exists() && now.Get("items").Exists() {
		c.schema(path+"[]", items, now.Get("items"))
	}
	c.fields(path, old, now)
}

func (c *comparison) fields(path string, old, now gjson.Result) {
	pathOf := func(name string) string {
		step := jsontree.Path{name}.String()
		if path == "" || strings.HasPrefix(step, "[") {
			return path + step
		}
		return path + "." + step
	}
	oldFields, newFields := old.Get("properties").Map(), now.Get("properties").Map()
	for _, name := range slices.Sorted(maps.Keys(oldFields)) {
		if path != "" || !isObjectHeader(name) {
			c.schema(pathOf(name), oldFields[name], fieldOf(now, name))
		}
	}
	if others := undeclared(old); others.Exists() {
		if !undeclared(now).Exists() {
			c.losses = append(c.losses, cmp.Or(path, "the object")+" no longer keeps fields that it does not declare")
		} else if others.Raw != undeclared(now).Raw {
			c.schema(path+".*", others, undeclared(now))
		}
		for _, name := range slices.Sorted(maps.Keys(newFields)) {
			if _, wasDeclared := oldFields[name]; !wasDeclared && (path != "" || !isObjectHeader(name)) {
				c.schema(pathOf(name), others, newFields[name])
			}
		}
	}
	wereRequired := texts(old.Get("required"))
	for _, name := range texts(now.Get("required")) {
		// The server fills in a default before it checks an object.
		wasAlwaysSet := slices.Contains(wereRequired, name) && !oldFields[name].Get("default").Exists()
		if !wasAlwaysSet && !newFields[name].Get("default").Exists() {
			c.refusals = append(c.refusals, pathOf(name)+" is now required")
		}
	}
}
