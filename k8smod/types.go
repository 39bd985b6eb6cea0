package k8smod

import (
	"fmt"
	"strings"

	"go.starlark.net/starlark"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/validation"

	"kite/internal/kube"
	"kite/internal/values/k8sobj"
	"kite/internal/values/selector"
	"kite/runtime"
)

// allNamespaces is the value of namespace= that means every one.
const allNamespaces = "*"

// The types of parameters. Their checks also run on literals, in kite validate.
var (
	kindType      = runtime.Text("kind", checkKind)
	kindsType     = &runtime.Type{Name: "kind | list", Check: eachString(checkKind).Check}
	namespaceType = runtime.Text("string", checkNamespace)
	// scopeType is a namespace, or all of them.
	scopeType  = runtime.Text("string", checkScope)
	scopesType = eachString(checkScope)
	labelsType = selector.Type
	fieldsType = runtime.Text("selector", checkFields)
	objectType = &runtime.Type{Name: "object", Check: checkObject}
	// targetType is a kind, which a name follows, or an object.
	targetType = &runtime.Type{Name: "kind | object", Check: func(v starlark.Value) error {
		if kind, ok := v.(starlark.String); ok {
			return checkKind(string(kind))
		}
		return checkObject(v)
	}}
	// textsType is a dict of strings, in which None asks for a removal.
	textsType     = &runtime.Type{Name: "dict", Check: checkTexts}
	finalizerType = runtime.Text("string", func(name string) error {
		return invalid(name, "a finalizer's name", validation.IsQualifiedName(name))
	})
)

func checkKind(kind string) error {
	_, err := kube.ParseKind(kind)
	return err
}

func checkNamespace(name string) error {
	if name == "" {
		return nil
	}
	return invalid(name, "a namespace", validation.IsDNS1123Label(name))
}

func checkScope(name string) error {
	if name == allNamespaces {
		return nil
	}
	return checkNamespace(name)
}

func invalid(text, what string, reasons []string) error {
	if len(reasons) == 0 {
		return nil
	}
	reason, _, _ := strings.Cut(reasons[0], " (e.g.")
	return fmt.Errorf("%q is not %s: %s", text, what, reason)
}

func checkFields(selector string) error {
	if _, err := fields.ParseSelector(selector); err != nil {
		return fmt.Errorf(`%q is not a field selector such as "status.phase=Running": %w`, selector, err)
	}
	return nil
}

func checkObject(v starlark.Value) error {
	switch v.(type) {
	case starlark.IterableMapping, *k8sobj.Value:
		return nil
	}
	return runtime.WrongType(v, "an object")
}

func checkTexts(v starlark.Value) error {
	entries, ok := v.(starlark.IterableMapping)
	if !ok {
		return runtime.WrongType(v, "dict")
	}
	for key, value := range starlark.Entries(entries) {
		if _, isText := key.(starlark.String); !isText {
			return fmt.Errorf("key %s: %w", key, runtime.WrongType(key, "string"))
		}
		if _, isText := value.(starlark.String); !isText && value != starlark.None {
			return fmt.Errorf("value of %s: %w; convert it with str()", key, runtime.WrongType(value, "string"))
		}
	}
	return nil
}

// eachString is [runtime.Strings] with a check of each item.
func eachString(check func(string) error) *runtime.Type {
	return &runtime.Type{Name: runtime.Strings.Name, Check: func(v starlark.Value) error {
		items, err := runtime.AsStrings(v)
		for _, item := range items {
			if err := check(item); err != nil {
				return err
			}
		}
		return err
	}}
}

// sequence returns the items of a list or tuple.
func sequence(v starlark.Value) (items []starlark.Value, ok bool) {
	switch v := v.(type) {
	case starlark.Tuple:
		return v, true
	case *starlark.List:
		items = make([]starlark.Value, v.Len())
		for i := range items {
			items[i] = v.Index(i)
		}
		return items, true
	}
	return nil, false
}
