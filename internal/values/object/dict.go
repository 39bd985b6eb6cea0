package object

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// A Dict is the script type AttrDict: an ordered mapping with string keys that
// can also be read with a dot. The zero value is empty and ready for use.
type Dict struct {
	raw     string // JSON text not scanned yet; "" once entries is filled
	entries []entry
	index   map[string]int // positions in entries, kept for large dicts only

	cuts *cuts // nil unless the text was trimmed

	isMetadata bool
	detached   []entry // empty labels and annotations handed out but not written yet
	parent     *Dict   // set while this dict is in parent.detached

	frozen    bool
	iterators int
}

// An entry holds its value as JSON text until the script asks for it.
type entry struct {
	key   string
	raw   string
	value starlark.Value
}

// indexFrom is the size at which a hash lookup beats a scan.
const indexFrom = 24

var (
	_ starlark.IterableMapping = (*Dict)(nil)
	_ starlark.HasSetKey       = (*Dict)(nil)
	_ starlark.HasSetField     = (*Dict)(nil)
	_ starlark.HasBinary       = (*Dict)(nil)
	_ starlark.Container       = (*Dict)(nil)
	_ starlark.Comparable      = (*Dict)(nil)
)

// DictFromJSON returns the Dict for the valid JSON text of a mapping.
func DictFromJSON(text string) *Dict { return &Dict{raw: text} }

// ListFromJSON returns a list of count Dicts, whose valid JSON texts text gives.
func ListFromJSON(count int, text func(i int) string) *starlark.List {
	// They are allocated in batches, which are small since one item keeps its whole batch alive.
	const batchSize = 32
	items := make([]starlark.Value, count)
	for first := 0; first < count; first += batchSize {
		batch := make([]Dict, min(batchSize, count-first))
		for i := range batch {
			batch[i].raw = text(first + i)
			items[first+i] = &batch[i]
		}
	}
	return starlark.NewList(items)
}

func (d *Dict) open() {
	if d.raw == "" {
		return
	}
	// Gathering on the stack first makes one allocation, of the right size.
	found := make([]entry, 0, indexFrom)
	gjson.Parse(d.raw).ForEach(func(key, value gjson.Result) bool {
		found = append(found, entry{key: key.Str, raw: value.Raw})
		return true
	})
	d.entries = make([]entry, 0, len(found))
	for _, e := range found {
		if !d.noteCuts(e) {
			d.put(e)
		}
	}
	d.raw = ""
}

func (d *Dict) position(key string) int {
	if d.index == nil {
		return slices.IndexFunc(d.entries, func(e entry) bool { return e.key == key })
	}
	if i, ok := d.index[key]; ok {
		return i
	}
	return -1
}

func (d *Dict) put(e entry) {
	if i := d.position(e.key); i >= 0 {
		d.entries[i] = e
		return
	}
	d.entries = append(d.entries, e)
	if d.index != nil {
		d.index[e.key] = len(d.entries) - 1
	} else if len(d.entries) >= indexFrom {
		d.index = make(map[string]int, 2*len(d.entries))
		for i, e := range d.entries {
			d.index[e.key] = i
		}
	}
}

func (d *Dict) removeAt(i int) starlark.Value {
	value := d.valueAt(i)
	delete(d.index, d.entries[i].key)
	d.entries = slices.Delete(d.entries, i, i+1)
	for ; d.index != nil && i < len(d.entries); i++ {
		d.index[d.entries[i].key] = i
	}
	return value
}

func (d *Dict) valueAt(i int) starlark.Value {
	e := &d.entries[i]
	if e.value == nil {
		e.value = decode(e.raw, e.key)
	}
	return e.value
}

// Lookup returns the value of key, or nil if it is absent.
func (d *Dict) Lookup(key string) starlark.Value {
	d.open()
	if i := d.position(key); i >= 0 {
		return d.valueAt(i)
	}
	d.needAbsent(key)
	return nil
}

// read is Lookup for dot and index access, where metadata always has labels
// and annotations.
func (d *Dict) read(key string) starlark.Value {
	value := d.Lookup(key)
	if !d.isMetadata || key != "labels" && key != "annotations" || value != nil && value != starlark.None {
		return value
	}
	if d.frozen {
		return &Dict{frozen: true}
	}
	for _, e := range d.detached {
		if e.key == key {
			return e.value
		}
	}
	empty := &Dict{parent: d}
	d.detached = append(d.detached, entry{key: key, value: empty})
	return empty
}

// Set stores value under key, unless the dict is frozen or being iterated.
func (d *Dict) Set(key string, value starlark.Value) error {
	if err := d.checkMutable("insert into"); err != nil {
		return err
	}
	if parent := d.parent; parent != nil {
		i := slices.IndexFunc(parent.detached, func(e entry) bool { return e.value == d })
		if i >= 0 {
			if err := parent.Set(parent.detached[i].key, d); err != nil {
				return err
			}
		}
		d.parent = nil
	}
	d.detached = slices.DeleteFunc(d.detached, func(e entry) bool { return e.key == key })
	d.put(entry{key: key, value: value})
	return nil
}

func (d *Dict) checkMutable(verb string) error {
	d.openWhole()
	if d.frozen {
		return fmt.Errorf("cannot %s frozen AttrDict", verb)
	}
	if d.iterators > 0 {
		return fmt.Errorf("cannot %s AttrDict during iteration", verb)
	}
	return nil
}

// Freeze decodes everything first, so that later reads change nothing.
func (d *Dict) Freeze() {
	if d.frozen {
		return
	}
	d.open()
	d.frozen = true
	for i := range d.entries {
		d.valueAt(i).Freeze()
	}
	for _, e := range d.detached {
		e.value.Freeze()
	}
}

func (d *Dict) Type() string          { return "AttrDict" }
func (d *Dict) String() string        { return format(d) }
func (d *Dict) Hash() (uint32, error) { return 0, errors.New("unhashable type: AttrDict") }

func (d *Dict) Truth() starlark.Bool {
	d.open()
	return len(d.entries) > 0 || d.cuts != nil
}

func (d *Dict) Len() int {
	d.openWhole()
	return len(d.entries)
}

func (d *Dict) Get(key starlark.Value) (starlark.Value, bool, error) {
	name, ok := key.(starlark.String)
	if !ok {
		return nil, false, nil
	}
	value := d.read(string(name))
	return value, value != nil, nil
}

func (d *Dict) Has(key starlark.Value) (bool, error) { return d.find(key) >= 0, nil }

func (d *Dict) find(key starlark.Value) int {
	d.open()
	name, ok := key.(starlark.String)
	if !ok {
		return -1
	}
	i := d.position(string(name))
	if i < 0 {
		d.needAbsent(string(name))
	}
	return i
}

func (d *Dict) SetKey(key, value starlark.Value) error {
	name, ok := key.(starlark.String)
	if !ok {
		return fmt.Errorf("AttrDict keys are strings, not %s", key.Type())
	}
	return d.Set(string(name), value)
}

func (d *Dict) Attr(name string) (starlark.Value, error) {
	if method, ok := dictMethods[name]; ok {
		return method.BindReceiver(d), nil
	}
	if value := d.read(name); value != nil {
		return value, nil
	}
	return starlark.None, nil
}

// HasAttr reports whether name is a method or a key, since Attr also answers for other names.
func (d *Dict) HasAttr(name string) bool {
	return dictMethods[name] != nil || d.find(starlark.String(name)) >= 0
}

func (d *Dict) AttrNames() []string {
	d.openWhole()
	var names []string
	for name := range dictMethods {
		names = append(names, name)
	}
	for _, e := range d.entries {
		names = append(names, e.key)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (d *Dict) SetField(name string, value starlark.Value) error {
	if _, ok := dictMethods[name]; ok {
		return fmt.Errorf("%s is a method of AttrDict; write [%q] = ... to set the key", name, name)
	}
	return d.Set(name, value)
}

func (d *Dict) Items() []starlark.Tuple {
	items := make([]starlark.Tuple, d.Len())
	for i := range items {
		items[i] = starlark.Tuple{starlark.String(d.entries[i].key), d.valueAt(i)}
	}
	return items
}

func (d *Dict) CompareSameType(op syntax.Token, other starlark.Value, _ int) (bool, error) {
	if op != syntax.EQL && op != syntax.NEQ {
		return false, fmt.Errorf("AttrDict %s AttrDict is not defined", op)
	}
	equal, err := Equal(d, other)
	return equal == (op == syntax.EQL), err
}

// Binary implements the union d | other, with a dict on either side.
func (d *Dict) Binary(op syntax.Token, other starlark.Value, side starlark.Side) (starlark.Value, error) {
	mapping, ok := other.(starlark.IterableMapping)
	if op != syntax.PIPE || !ok {
		return nil, nil
	}
	first, second := d.Items(), mapping.Items()
	if side == starlark.Right {
		first, second = second, first
	}
	union := new(Dict)
	return union, union.setAll(append(first, second...))
}

func (d *Dict) setAll(items []starlark.Tuple) error {
	for _, item := range items {
		if err := d.SetKey(item[0], item[1]); err != nil {
			return err
		}
	}
	return nil
}

func (d *Dict) Iterate() starlark.Iterator {
	d.openWhole()
	if !d.frozen {
		d.iterators++
	}
	return &keyIterator{dict: d}
}

type keyIterator struct {
	dict *Dict
	next int
}

func (it *keyIterator) Next(key *starlark.Value) bool {
	if it.next == len(it.dict.entries) {
		return false
	}
	*key = starlark.String(it.dict.entries[it.next].key)
	it.next++
	return true
}

func (it *keyIterator) Done() {
	if !it.dict.frozen {
		it.dict.iterators--
	}
}
