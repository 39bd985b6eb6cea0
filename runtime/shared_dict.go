package runtime

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"go.starlark.net/starlark"

	"kite/internal/values/object"
)

// A sharedDict is the one mutable value that parallel handlers can share.
// What it stores is copied and frozen, so values read from it need no lock.
type sharedDict struct {
	mu    sync.Mutex
	items *starlark.Dict

	turn     chan struct{} // held through a call of modify
	modifier atomic.Pointer[starlark.Thread]
}

func newSharedDict(c *Call) (starlark.Value, error) {
	d := &sharedDict{items: new(starlark.Dict), turn: make(chan struct{}, 1)}
	for _, item := range c.Items("items") {
		if err := d.SetKey(item[0], item[1]); err != nil {
			return nil, err
		}
	}
	return d, nil
}

func (d *sharedDict) String() string        { return fmt.Sprintf("shared_dict(%d keys)", d.Len()) }
func (d *sharedDict) Type() string          { return "shared_dict" }
func (d *sharedDict) Freeze()               {}
func (d *sharedDict) Truth() starlark.Bool  { return d.Len() > 0 }
func (d *sharedDict) Hash() (uint32, error) { return 0, errors.New("unhashable type: shared_dict") }
func (d *sharedDict) AttrNames() []string   { return sharedDictClass.MethodNames() }

func (d *sharedDict) Attr(name string) (starlark.Value, error) {
	return sharedDictClass.Method(d, name), nil
}

func (d *sharedDict) Len() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.items.Len()
}

func (d *sharedDict) Get(key starlark.Value) (starlark.Value, bool, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.items.Get(key)
}

func (d *sharedDict) Items() []starlark.Tuple {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.items.Items()
}

// Iterate walks the keys as they were when the loop began.
func (d *sharedDict) Iterate() starlark.Iterator {
	d.mu.Lock()
	defer d.mu.Unlock()
	return starlark.Tuple(d.items.Keys()).Iterate()
}

func (d *sharedDict) SetKey(key, value starlark.Value) error {
	value, err := shareable(key, value)
	if err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.items.SetKey(key, value)
}

// shareable freezes key and returns a frozen copy of value.
func shareable(key, value starlark.Value) (starlark.Value, error) {
	value, err := object.Clone(value)
	if err != nil {
		return nil, err
	}
	return value, object.FreezeData(key, value)
}

// modify runs fn without the data lock, so that fn may read the dict. Calls of
// modify take turns; fn runs again only if a plain write changed its key meanwhile.
func (d *sharedDict) modify(c *Call) (starlark.Value, error) {
	if d.modifier.Load() == c.Thread {
		return nil, errors.New("called again from its own function")
	}
	select {
	case d.turn <- struct{}{}:
	case <-c.Context().Done():
		return nil, context.Cause(c.Context())
	}
	d.modifier.Store(c.Thread)
	defer func() {
		d.modifier.Store(nil)
		<-d.turn
	}()
	key := c.Value("key")
	for {
		before, found, err := d.Get(key)
		if err != nil {
			return nil, err
		} else if !found {
			before = c.Value("default")
		}
		current, err := object.Clone(before)
		if err != nil {
			return nil, err
		}
		after, err := starlark.Call(c.Thread, c.Callable("fn"), starlark.Tuple{current}, nil)
		if err != nil {
			return nil, err
		}
		if after, err = shareable(key, after); err != nil {
			return nil, err
		}
		if stored, err := d.swap(key, found, before, after); stored || err != nil {
			return after, err
		}
	}
}

// swap stores after if the key is still absent, or still has the value before.
func (d *sharedDict) swap(key starlark.Value, existed bool, before, after starlark.Value) (bool, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	now, exists, _ := d.items.Get(key)
	if exists != existed {
		return false, nil
	}
	if exists {
		if same, err := object.Equal(now, before); !same {
			return false, err
		}
	}
	return true, d.items.SetKey(key, after)
}

var sharedDictClass = &Class{Name: "shared_dict", Doc: "A dict that parallel handlers can index, assign to and loop over."}

func init() {
	key, fallback := Any.Arg("key"), Any.Default("default", starlark.None)
	// locked passes a call on to the method of the plain dict.
	locked := func(name, doc string, params ...Param) *Builtin {
		return &Builtin{
			Name: name, Doc: doc, Params: params, NoTry: true,
			Effect: Local,
			Run: func(c *Call) (starlark.Value, error) {
				var args starlark.Tuple
				for _, p := range params {
					if c.Has(p.Name) {
						args = append(args, c.Value(p.Name))
					}
				}
				if name == "setdefault" {
					value, err := shareable(args[0], c.Value("default"))
					if err != nil {
						return nil, err
					}
					args = starlark.Tuple{args[0], value}
				}
				d := c.Receiver.(*sharedDict)
				d.mu.Lock()
				defer d.mu.Unlock()
				method, _ := d.items.Attr(name)
				return starlark.Call(c.Thread, method, args, nil)
			},
		}
	}
	sharedDictClass.Methods = []*Builtin{
		{
			Name: "modify", Doc: "Atomically replaces the value with `fn(a writable copy of it, or default)` and returns the new value.",
			Effect: Local,
			Params: []Param{key, Func("fn(value)", 1).Arg("fn"), fallback}, NoTry: true,
			Run: func(c *Call) (starlark.Value, error) { return c.Receiver.(*sharedDict).modify(c) },
		},
		locked("get", "Returns the value, or `default`.", key, fallback),
		locked("setdefault", "Stores `default` if the key is absent, and returns the value.", key, fallback),
		locked("pop", "Removes the key and returns its value, or `default`.", key, Any.Opt("default")),
		locked("keys", "Returns a list of the keys."),
		locked("values", "Returns a list of the values."),
		locked("items", "Returns a list of (key, value) pairs."),
		locked("clear", "Removes everything."),
	}
}
