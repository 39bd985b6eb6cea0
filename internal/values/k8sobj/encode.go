package k8sobj

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"go.starlark.net/starlark"

	"kite/internal/base/spell"
	"kite/internal/values/object"
	"kite/runtime"
)

// maxSize stops a value that repeats its parts from filling the memory.
const maxSize = 16 << 20

// A pathError gains the steps of its path as it travels up. Causes name types
// and keys but never a string's content, which may be secret.
type pathError struct {
	path  string
	cause error
}

func (e *pathError) Error() string { return strings.TrimPrefix(e.path, ".") + ": " + e.cause.Error() }

// under puts a step, ".key" or "[0]", before the path of err.
func under(step string, err error) error {
	if inner, ok := err.(*pathError); ok {
		return &pathError{step + inner.path, inner.cause}
	}
	return &pathError{step, err}
}

// data returns the plain data that v stands for.
func data(v starlark.Value) starlark.Value {
	if c, ok := v.(object.Convertible); ok {
		return c.JSONValue()
	}
	return v
}

// takes reports whether v is of a type that suits the form, without looking inside it.
func (f form) takes(v starlark.Value) bool {
	switch v := v.(type) {
	case *Value:
		return f == formAny || f == formMap || f == formStruct
	case starlark.String, *quantity:
		return f == formAny || f == formString || f == formBase64 || f == formTime || f == formIntOrString || f == formQuantity
	case starlark.Bool:
		return f == formAny || f == formBool
	case starlark.Int:
		return f == formAny || f == formInt || f == formNumber || f == formIntOrString || f == formQuantity
	case starlark.Float:
		whole := math.Trunc(float64(v)) == float64(v)
		return f == formAny || f == formNumber || f == formQuantity || whole && (f == formInt || f == formIntOrString)
	case object.Convertible:
		return f.takes(v.JSONValue())
	case starlark.IterableMapping:
		return f == formAny || f == formMap || f == formStruct
	case starlark.Iterable:
		return f == formAny || f == formList
	}
	return f == formAny
}

func (f form) check(v starlark.Value) error {
	if !f.takes(v) {
		return runtime.WrongType(v, formNames[f])
	}
	return nil
}

// An encoder checks script values against shapes and writes them as JSON.
type encoder struct {
	text []byte
	// lenient keeps unknown fields: the server may be newer than k8s.io/api.
	lenient bool
}

func (e *encoder) encode(s *shape, v starlark.Value) (string, error) {
	e.text = e.text[:0]
	err := e.value(s, v)
	return string(e.text), err
}

func (e *encoder) value(s *shape, v starlark.Value) error {
	if len(e.text) > maxSize {
		return fmt.Errorf("value is larger than %d MiB as JSON", maxSize>>20)
	}
	if built, ok := v.(*Value); ok && built.maker.shape.typ == s.typ && built.maker.also == nil {
		e.text = append(e.text, built.json...)
		return nil
	}
	if err := s.form.check(v); err != nil {
		return err
	}
	v = data(v)
	switch s.form {
	case formList:
		return e.list(s.elem(), v.(starlark.Iterable))
	case formMap, formStruct:
		return e.mapping(s, v.(starlark.IterableMapping))
	case formBool:
		e.text = strconv.AppendBool(e.text, v == starlark.True)
		return nil
	case formQuantity:
		if err := checkQuantity(v); err != nil {
			return err
		}
	}
	if text, ok := v.(starlark.String); ok {
		return e.string(s.form, string(text))
	}
	if s.form == formInt || s.form == formIntOrString {
		return e.int(s, v)
	}
	text, err := object.ToJSON(v)
	e.text = append(e.text, text...)
	return err
}

func (e *encoder) string(f form, text string) error {
	if !utf8.ValidString(text) {
		return errors.New("string is not valid UTF-8; use base64.encode()")
	}
	switch f {
	case formBase64:
		if _, err := base64.StdEncoding.DecodeString(text); err != nil {
			return errors.New("string is not base64; use base64.encode()")
		}
	case formTime:
		if _, err := time.Parse(time.RFC3339, text); err != nil {
			return errors.New(`want a time such as "2030-01-02T15:04:05Z"`)
		}
	}
	e.text = gjson.AppendJSONString(e.text, text)
	return nil
}

func (e *encoder) int(s *shape, v starlark.Value) error {
	whole, err := starlark.NumberToInt(v)
	if err != nil {
		return err
	}
	n, fits := whole.Int64()
	bits := 64
	if s.typ.Kind() != reflect.Int64 {
		bits, fits = 32, fits && n == int64(int32(n))
	}
	if !fits {
		return fmt.Errorf("integer does not fit in %d bits", bits)
	}
	e.text = strconv.AppendInt(e.text, n, 10)
	return nil
}

// comma separates a member from the one before it, if there is one.
func (e *encoder) comma() {
	if last := e.text[len(e.text)-1]; last != '[' && last != '{' {
		e.text = append(e.text, ',')
	}
}

// list leaves None out of a list of objects. Among scalars it is an error,
// because a dropped argument would change the meaning of the next.
func (e *encoder) list(elem *shape, items starlark.Iterable) error {
	iter := items.Iterate()
	defer iter.Done()
	e.text = append(e.text, '[')
	var item starlark.Value
	for i := 0; iter.Next(&item); i++ {
		if item == starlark.None && elem.form == formStruct {
			continue
		}
		e.comma()
		if err := e.value(elem, item); err != nil {
			return under("["+strconv.Itoa(i)+"]", err)
		}
	}
	e.text = append(e.text, ']')
	return nil
}

func (e *encoder) mapping(s *shape, m starlark.IterableMapping) error {
	e.text = append(e.text, '{')
	for _, item := range m.Items() {
		text, ok := item[0].(starlark.String)
		if !ok {
			return fmt.Errorf("keys must be strings, not %s", item[0].Type())
		}
		key := string(text)
		var member *shape
		if s.form == formMap {
			member = s.elem()
		} else if member = s.field(key); member == nil {
			if !e.lenient {
				return unknownField(key, s)
			}
			member = anything
		}
		if item[1] == starlark.None {
			continue
		}
		e.comma()
		if err := e.string(formString, key); err != nil {
			return err
		}
		e.text = append(e.text, ':')
		if err := e.value(member, item[1]); err != nil {
			return under("."+key, err)
		}
	}
	e.text = append(e.text, '}')
	return nil
}

func unknownField(key string, s *shape) error {
	var names []string
	for _, f := range s.fields() {
		names = append(names, f.name)
	}
	return fmt.Errorf("unknown field %s%s", key, hint(key, names))
}

// hint names the nearest choice or, failing that, all of a few.
func hint(word string, choices []string) string {
	const few = 6
	nearest := spell.Hint(word, choices)
	if nearest == "" && len(choices) <= few {
		return " (want one of " + strings.Join(choices, ", ") + ")"
	}
	return nearest
}
