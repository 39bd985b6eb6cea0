package testmod

import (
	"errors"
	"fmt"
	"strings"

	"go.starlark.net/starlark"

	"kite/internal/base/jsontree"
	"kite/internal/crd"
	"kite/internal/values/k8sobj"
	"kite/k8smod"
	"kite/runtime"
)

var roundTripBuiltin = &runtime.Builtin{
	Name: "round_trip",
	Doc: "Converts each of `samples` (objects or YAML text) to every other version of `crd` and back, and fails if a result does not fit its " +
		"version or anything is lost. It also fails if a function needs a field to be there.",
	Effect: runtime.Local,
	Params: []runtime.Param{k8sobj.CRDType.Arg("crd"), runtime.Any.Arg("samples")}, NoTry: true, Run: roundTrip,
}

func roundTrip(c *runtime.Call) (starlark.Value, error) {
	conversion := k8sobj.ConversionOf(c.Value("crd"))
	samples, err := k8smod.Manifests(c.Value("samples"))
	switch {
	case err != nil:
		return nil, fmt.Errorf("samples: %w", err)
	case len(samples) == 0:
		return nil, errors.New("there are no samples")
	case len(conversion.Versions) == 1:
		return nil, errors.New("the CRD has only one version")
	}
	for i, text := range samples {
		sample, err := jsontree.DecodeMap(text)
		if err == nil {
			err = trip{c.Thread, conversion}.check(sample)
		}
		if c.Fatal(err) {
			return nil, err
		} else if err != nil {
			// The cause is not wrapped, or a script's error would be shown without the sample.
			return nil, fmt.Errorf("sample %d (%s): %s", i+1, jsontree.Text(sample, "metadata", "name"), describe(err))
		}
	}
	return nil, nil
}

// describe gives a script's error with its place.
func describe(err error) string {
	if raised, ok := errors.AsType[*starlark.EvalError](err); ok {
		for i := range raised.CallStack {
			if frame := raised.CallStack.At(i); frame.Pos.Line > 0 {
				return fmt.Sprintf("%v (at %s)", err, frame.Pos)
			}
		}
	}
	return err.Error()
}

// A trip takes samples through the versions of one CRD.
type trip struct {
	thread     *starlark.Thread
	conversion *k8sobj.Conversion
}

func (t trip) check(sample jsontree.Map) error {
	home, err := t.conversion.VersionOf(sample)
	if err != nil {
		return err
	}
	if _, misfits := home.Fit(sample); len(misfits) > 0 {
		return errors.New(strings.Join(misfits, "; "))
	}
	for _, other := range t.conversion.Versions {
		if other.Name == home.Name {
			continue
		}
		away, err := t.convert(sample, other)
		if err != nil {
			return err
		}
		back, err := t.convert(away, home)
		if err != nil {
			return err
		}
		if changes := describeChanges(sample, back); changes != "" {
			return fmt.Errorf("from %s to %s and back, %s", home.Name, other.Name, changes)
		}
	}
	return nil
}

// convert also tries the parts of an object, as a server-side apply does to learn who owns which field.
func (t trip) convert(obj jsontree.Map, to crd.Version) (jsontree.Map, error) {
	converted, misfits, err := t.conversion.Convert(t.thread, obj, to)
	if err == nil && len(misfits) > 0 {
		err = errors.New(strings.Join(misfits, "; "))
	}
	if err != nil {
		return nil, fmt.Errorf("to %s: %w", to.Name, err)
	}
	for _, path := range fieldPaths(nil, obj) {
		part, err := jsontree.Set(obj, path, nil)
		if err == nil {
			_, _, err = t.conversion.Convert(t.thread, part.(jsontree.Map), to)
		}
		if err != nil {
			return nil, fmt.Errorf("to %s without %s, as the server may ask during an apply: %w", to.Name, path, err)
		}
	}
	return converted, nil
}

// fieldPaths returns the paths of all fields within a value, apart from those that say which object it is.
func fieldPaths(at jsontree.Path, value jsontree.Value) (paths []jsontree.Path) {
	switch value := value.(type) {
	case jsontree.Map:
		for _, key := range jsontree.Keys(value) {
			if len(at) > 0 || key != "apiVersion" && key != "kind" && key != "metadata" {
				paths = append(append(paths, at.Join(key)), fieldPaths(at.Join(key), value[key])...)
			}
		}
	case jsontree.List:
		for i, item := range value {
			paths = append(paths, fieldPaths(at.Join(i), item)...)
		}
	}
	return paths
}

func describeChanges(sample, back jsontree.Map) string {
	var phrases []string
	for _, change := range jsontree.Diff(sample, back) {
		switch {
		case change.Path[0] == "metadata" && jsontree.Hollow(change.Old) && jsontree.Hollow(change.New):
			// The server keeps no empty labels or annotations.
		case change.New == nil:
			phrases = append(phrases, fmt.Sprintf("%s is lost", change.Path))
		case change.Old == nil:
			phrases = append(phrases, fmt.Sprintf("%s is added as %s", change.Path, jsontree.Encode(change.New)))
		default:
			phrases = append(phrases, fmt.Sprintf("%s changes from %s to %s", change.Path, jsontree.Encode(change.Old), jsontree.Encode(change.New)))
		}
	}
	return strings.Join(phrases, "; ")
}
