package object

import (
	"errors"
	"fmt"

	"go.starlark.net/starlark"
)

// dictMethods are the methods of dict, and to_dict.
var dictMethods map[string]*starlark.Builtin

func init() {
	dictMethods = map[string]*starlark.Builtin{"update": starlark.NewBuiltin("update", dictUpdate)}
	declare := func(name string, required, optional int, run func(d *Dict, key, fallback starlark.Value) (starlark.Value, error)) {
		dictMethods[name] = starlark.NewBuiltin(name, func(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
			var key, fallback starlark.Value
			if err := starlark.UnpackPositionalArgs(name, args, kwargs, required, []any{&key, &fallback}[:required+optional]...); err != nil {
				return nil, err
			}
			return run(b.Receiver().(*Dict), key, fallback)
		})
	}
	declare("clear", 0, 0, dictClear)
	declare("get", 1, 1, dictGet)
	declare("items", 0, 0, listOf(func(item starlark.Tuple) starlark.Value { return item }))
	declare("keys", 0, 0, listOf(func(item starlark.Tuple) starlark.Value { return item[0] }))
	declare("values", 0, 0, listOf(func(item starlark.Tuple) starlark.Value { return item[1] }))
	declare("pop", 1, 1, dictPop)
	declare("popitem", 0, 0, dictPopItem)
	declare("setdefault", 1, 1, dictSetDefault)
	declare("to_dict", 0, 0, func(d *Dict, _, _ starlark.Value) (starlark.Value, error) { return Plain(d) })
}

func orNone(value starlark.Value) starlark.Value {
	if value == nil {
		return starlark.None
	}
	return value
}

func dictClear(d *Dict, _, _ starlark.Value) (starlark.Value, error) {
	if err := d.checkMutable("clear"); err != nil {
		return nil, err
	}
	d.entries, d.index = nil, nil
	return starlark.None, nil
}

func dictGet(d *Dict, key, fallback starlark.Value) (starlark.Value, error) {
	if i := d.find(key); i >= 0 {
		return d.valueAt(i), nil
	}
	return orNone(fallback), nil
}

func listOf(pick func(item starlark.Tuple) starlark.Value) func(*Dict, starlark.Value, starlark.Value) (starlark.Value, error) {
	return func(d *Dict, _, _ starlark.Value) (starlark.Value, error) {
		picked := make([]starlark.Value, d.Len())
		for i, item := range d.Items() {
			picked[i] = pick(item)
		}
		return starlark.NewList(picked), nil
	}
}

func dictPop(d *Dict, key, fallback starlark.Value) (starlark.Value, error) {
	if err := d.checkMutable("delete from"); err != nil {
		return nil, err
	}
	if i := d.find(key); i >= 0 {
		return d.removeAt(i), nil
	}
	if fallback == nil {
		return nil, fmt.Errorf("pop: key %s not in AttrDict", key)
	}
	return fallback, nil
}

func dictPopItem(d *Dict, _, _ starlark.Value) (starlark.Value, error) {
	if err := d.checkMutable("delete from"); err != nil {
		return nil, err
	}
	if d.Len() == 0 {
		return nil, errors.New("popitem: empty AttrDict")
	}
	key := starlark.String(d.entries[0].key)
	return starlark.Tuple{key, d.removeAt(0)}, nil
}

func dictSetDefault(d *Dict, key, fallback starlark.Value) (starlark.Value, error) {
	if i := d.find(key); i >= 0 {
		return d.valueAt(i), nil
	}
	return orNone(fallback), d.SetKey(key, orNone(fallback))
}

// dictUpdate takes exactly what dict() takes.
func dictUpdate(thread *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	updates, err := starlark.Call(thread, starlark.Universe["dict"], args, kwargs)
	if err != nil {
		return nil, err
	}
	return starlark.None, b.Receiver().(*Dict).setAll(updates.(*starlark.Dict).Items())
}
