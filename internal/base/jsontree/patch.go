package jsontree

import (
	"encoding/json"
	"slices"
)

// Operation is one step of a JSON patch (RFC 6902).
type Operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value *Value `json:"value,omitempty"` // points to nil for a null
}

// Test returns the operation that fails unless value is at path. The API
// server lets a test for null pass where the key is absent.
func Test(path Path, value Value) Operation { return Operation{"test", path.Pointer(), &value} }

// Operations returns the patch that makes the changes.
func Operations(changes []Change) []Operation {
	operations := []Operation{}
	for _, change := range changes {
		pointer := change.Path.Pointer()
		old, _ := change.Old.(List)
		edited, _ := change.New.(List)
		switch {
		case change.New == nil:
			operations = append(operations, Operation{"remove", pointer, nil})
		case change.Old == nil:
			operations = append(operations, Operation{"add", pointer, &change.New})
		case len(old) > 0 && len(edited) > len(old) && Equal(old, edited[:len(old)]):
			for _, entry := range edited[len(old):] {
				operations = append(operations, Operation{"add", pointer + "/-", &entry})
			}
		default:
			operations = append(operations, Operation{"replace", pointer, &change.New})
		}
	}
	return operations
}

// Guards returns the tests that hold while every changed field is as in old,
// and every list entry on the way to one is still the same entry.
func Guards(old Value, changes []Change) []Operation {
	var guards []Operation
	guard := func(path Path) {
		test := Test(path, Get(old, path...))
		if !slices.ContainsFunc(guards, func(other Operation) bool { return other.Path == test.Path }) {
			guards = append(guards, test)
		}
	}
	for _, change := range changes {
		tested := change.Path
		for i := range change.Path {
			list, ok := Get(old, change.Path[:i]...).(List)
			if !ok {
				continue
			}
			key := nameKey(list)
			if key == "" {
				tested = change.Path[:i+1] // only its content identifies the entry
				break
			}
			guard(change.Path[:i+1].Join(key))
		}
		guard(tested)
	}
	return guards
}

// EncodePatch returns the patch as JSON. The API server compares tested strings
// in their encoded form, so this must escape <, > and & as encoding/json does.
func EncodePatch(operations []Operation) string {
	text, _ := json.Marshal(operations) // decoded JSON always encodes
	return string(text)
}
