package object

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"go.starlark.net/starlark"
)

// maxJSONSize stops a value that repeats its parts from filling the memory.
const maxJSONSize = 64 << 20

// ToJSON returns v as JSON text, with keys in the script's order. An error
// names the path of the offending value but not its content, which may be secret.
func ToJSON(v starlark.Value) (string, error) { return encoder{}.encode(v) }

var spareText = sync.Pool{New: func() any { return new([]byte) }}

// HasJSON reports whether [ToJSON] gives just this text for v, and makes no new text to find out.
func HasJSON(v starlark.Value, text string) bool {
	spare := spareText.Get().(*[]byte)
	defer spareText.Put(spare)
	e := encoder{text: (*spare)[:0], allowsCuts: true}
	err := e.value(v, 0)
	*spare = e.text
	return err == nil && string(e.text) == text
}

type encoder struct {
	text       []byte
	allowsCuts bool
}

func (e encoder) encode(v starlark.Value) (string, error) {
	if d, ok := v.(*Dict); ok && d.raw != "" {
		return e.checked(d.raw), nil
	}
	e.text = make([]byte, 0, 512)
	if err := e.value(v, 0); err != nil {
		return "", err
	}
	return string(e.text), nil
}

// checked returns text that is copied as it is.
func (e *encoder) checked(raw string) string {
	if !e.allowsCuts {
		NeedWhole(raw)
	}
	return raw
}

// A pathError gains the steps of its path as it travels up.
type pathError struct {
	path  string
	cause string
}

func (e *pathError) Error() string {
	const shown = 120
	switch path := strings.TrimPrefix(e.path, "."); {
	case path == "":
		return e.cause
	case len(path) > shown:
		return strings.ToValidUTF8(path[:shown], "") + "...: " + e.cause
	default:
		return path + ": " + e.cause
	}
}

func (e *pathError) under(step string) *pathError {
	e.path = step + e.path
	return e
}

func errTooDeep() *pathError {
	return &pathError{cause: fmt.Sprintf("value contains itself or is nested deeper than %d levels", MaxDepth)}
}

func (e *encoder) value(v starlark.Value, depth int) *pathError {
	if depth > MaxDepth {
		return errTooDeep()
	}
	if len(e.text) > maxJSONSize {
		return &pathError{cause: fmt.Sprintf("value is larger than %d MiB as JSON", maxJSONSize>>20)}
	}
	switch v := v.(type) {
	case starlark.NoneType:
		e.text = append(e.text, "null"...)
	case starlark.Bool:
		e.text = strconv.AppendBool(e.text, bool(v))
	case starlark.Int:
		n, ok := v.Int64()
		if !ok {
			return &pathError{cause: "integer does not fit in 64 bits"}
		}
		e.text = strconv.AppendInt(e.text, n, 10)
	case starlark.Float:
		if math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) {
			return &pathError{cause: "JSON has no " + v.String()}
		}
		e.text = appendFloat(e.text, float64(v))
	case starlark.String:
		return e.string(string(v))
	case starlark.Bytes:
		return &pathError{cause: "JSON has no bytes; use str() or base64.encode()"}
	case *Dict:
		return e.dict(v, depth)
	case Convertible:
		return e.value(v.JSONValue(), depth+1)
	case starlark.IterableMapping:
		return e.mapping(v, depth)
	case starlark.Iterable:
		return e.sequence(v, depth)
	default:
		return &pathError{cause: "cannot convert " + v.Type() + " to JSON"}
	}
	return nil
}

// appendFloat gives a large number an exponent, so that no reader takes its
// rounded digits for an exact integer.
func appendFloat(text []byte, f float64) []byte {
	if math.Abs(f) >= 1<<53 {
		return strconv.AppendFloat(text, f, 'e', -1, 64)
	}
	number, _ := json.Marshal(f)
	return append(text, number...)
}

func (e *encoder) string(s string) *pathError {
	if !utf8.ValidString(s) {
		return &pathError{cause: "string is not valid UTF-8; use base64.encode()"}
	}
	e.text = gjson.AppendJSONString(e.text, s)
	return nil
}

func (e *encoder) member(i int, member entry, depth int) *pathError {
	if i > 0 {
		e.text = append(e.text, ',')
	}
	if err := e.string(member.key); err != nil {
		return err
	}
	e.text = append(e.text, ':')
	if member.value == nil {
		e.text = append(e.text, e.checked(member.raw)...)
	} else if err := e.value(member.value, depth+1); err != nil {
		return err.under("." + member.key)
	}
	return nil
}

func (e *encoder) dict(d *Dict, depth int) *pathError {
	if d.raw != "" {
		e.text = append(e.text, e.checked(d.raw)...)
		return nil
	}
	if d.cuts != nil {
		e.text = append(e.text, e.checked(d.cuts.text)...)
		return nil
	}
	e.text = append(e.text, '{')
	for i, member := range d.entries {
		if err := e.member(i, member, depth); err != nil {
			return err
		}
	}
	e.text = append(e.text, '}')
	return nil
}

func (e *encoder) mapping(m starlark.IterableMapping, depth int) *pathError {
	e.text = append(e.text, '{')
	for i, item := range m.Items() {
		key, ok := item[0].(starlark.String)
		if !ok {
			return &pathError{cause: "keys must be strings, not " + item[0].Type()}
		}
		if err := e.member(i, entry{key: string(key), value: item[1]}, depth); err != nil {
			return err
		}
	}
	e.text = append(e.text, '}')
	return nil
}

func (e *encoder) sequence(s starlark.Iterable, depth int) *pathError {
	iter := s.Iterate()
	defer iter.Done()
	e.text = append(e.text, '[')
	var item starlark.Value
	for i := 0; iter.Next(&item); i++ {
		if i > 0 {
			e.text = append(e.text, ',')
		}
		if err := e.value(item, depth+1); err != nil {
			return err.under("[" + strconv.Itoa(i) + "]")
		}
	}
	e.text = append(e.text, ']')
	return nil
}
