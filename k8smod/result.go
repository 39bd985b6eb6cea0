package k8smod

import (
	"errors"
	"fmt"
	"time"

	"go.starlark.net/starlark"

	"kite/internal/base/spell"
	"kite/internal/engine/control"
	"kite/internal/values/k8sobj"
	"kite/internal/values/object"
	"kite/runtime"
)

const allowedResults = `a handler returns None, a duration such as "30s", a list of children, or a dict with any of children, status and requeue`

// ReadResult converts what a handler returned. It tells warn of a value that it ignores.
func ReadResult(v starlark.Value, warn func(message string)) (result control.Result, err error) {
	if isLoneObject(v) {
		warn("a handler returned a single object, which is ignored; return it in a list to make it a child")
		return result, nil
	}
	switch v := v.(type) {
	case starlark.NoneType:
	case starlark.String, runtime.DurationValue:
		result.Requeue, err = readDelay(v)
	case *starlark.List, starlark.Tuple:
		result.Children, err = readChildren(v)
	case starlark.IterableMapping:
		for key, value := range starlark.Entries(v) {
			if err = readResultEntry(&result, runtime.Display(key), value); err != nil {
				break
			}
		}
	default:
		err = fmt.Errorf("returned %s; %s", v.Type(), allowedResults)
	}
	return result, err
}

// ReadFinalizeResult returns the time after which finalize asks to be called again, or zero if it is done.
func ReadFinalizeResult(v starlark.Value) (time.Duration, error) {
	switch v.(type) {
	case starlark.String, runtime.DurationValue:
		return readDelay(v)
	}
	return 0, nil
}

// readDelay converts a returned duration. One that is over, as time.until can give, means now; "" means never.
func readDelay(v starlark.Value) (delay time.Duration, err error) {
	switch v := v.(type) {
	case runtime.DurationValue:
		delay = v.Duration()
	case starlark.String:
		if v == "" {
			return 0, nil
		}
		delay, err = runtime.ParseDuration(string(v))
	default:
		return runtime.AsDuration(v) // for its error
	}
	if delay <= 0 && err == nil {
		return control.Now, nil
	}
	return delay, err
}

func isLoneObject(v starlark.Value) bool {
	switch v := v.(type) {
	case *k8sobj.Value, *child:
		return true
	case starlark.Mapping:
		_, found, _ := v.Get(starlark.String("kind"))
		return found
	}
	return false
}

func readResultEntry(result *control.Result, key string, value starlark.Value) (err error) {
	switch given := value != starlark.None; {
	case key != "children" && key != "status" && key != "requeue":
		return fmt.Errorf("returned a dict with the key %q%s; %s", key, spell.Hint(key, []string{"children", "status", "requeue"}), allowedResults)
	case !given:
	case key == "children":
		result.Children, err = readChildren(value)
		return err
	case key == "requeue":
		result.Requeue, err = readDelay(value)
	default:
		if err = runtime.Dict.Check(value); err == nil {
			result.Status, err = object.ToJSON(value)
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	return nil
}

func readChildren(v starlark.Value) ([]control.Child, error) {
	items, ok := sequence(v)
	if !ok {
		return nil, fmt.Errorf("children: %w", runtime.WrongType(v, "list"))
	}
	all := make([]control.Child, 0, len(items))
	for i, item := range items {
		if c, ok := item.(*child); ok {
			all = append(all, c.Child)
			continue
		}
		texts, err := manifestsOf(item)
		if err == nil && len(texts) == 0 {
			// A template that came out empty by mistake must not prune.
			err = errors.New("the text holds no object")
		}
		if err != nil {
			return nil, fmt.Errorf("children[%d]: %w", i, err)
		}
		for _, text := range texts {
			all = append(all, control.Child{JSON: text})
		}
	}
	return all, nil
}
