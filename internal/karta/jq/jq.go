// Package jq compiles and runs the read-only jq expressions of Karta
// definitions, within limits that no expression can get around by looping or
// allocating. It differs from gojq in one way: iterating null gives no results.
package jq

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/itchyny/gojq"

	"kite/internal/base/jsontree"
)

// The limits on an expression and on each run of it.
const (
	MaxLength  = 16 << 10 // bytes of source
	MaxResults = 1000
	MaxSteps   = 1_000_000 // instructions of the interpreter
	MaxBytes   = 32 << 20  // the sizes of all values it builds, added up
	MaxTime    = 10 * time.Second
)

// Expression is a compiled expression. It is safe for concurrent use.
type Expression struct {
	Source string
	// Collection is the list or map that the expression starts by going
	// through, such as spec.jobs for .spec.jobs[].name; nil if there is none.
	Collection jsontree.Path

	program       string // what was compiled, whatever Source is set to
	values, paths func() (*gojq.Code, error)
}

// Compile checks and compiles source. It returns every forbidden construct, or
// else the first other fault.
func Compile(source string) (*Expression, []error) {
	if len(source) > MaxLength {
		return nil, []error{fmt.Errorf("longer than the limit of %d KiB", MaxLength>>10)}
	}
	query, err := gojq.Parse(source)
	if err != nil {
		return nil, []error{fmt.Errorf("invalid jq: %w", err)}
	}
	if faults := forbidden(query); len(faults) > 0 {
		return nil, faults
	}
	// Compiled as written first, so that it cannot name what metering adds.
	if _, err := gojq.Compile(query); err != nil {
		return nil, []error{fmt.Errorf("invalid jq: %w%s", err, functionHint(err, query))}
	}
	expression := prepare(source, query)
	if _, err := expression.values(); err != nil {
		return nil, []error{fmt.Errorf("invalid jq: %w", err)}
	}
	return expression, nil
}

// Trusted is Compile for a source that is known to pass it. It checks only the
// syntax, and leaves compiling to the first run.
func Trusted(source string) (*Expression, []error) {
	query, err := gojq.Parse(source)
	if err != nil {
		return nil, []error{fmt.Errorf("invalid jq: %w", err)}
	}
	return prepare(source, query), nil
}

func prepare(source string, query *gojq.Query) *Expression {
	compile := func(paths bool) func() (*gojq.Code, error) {
		return sync.OnceValues(func() (*gojq.Code, error) {
			query, err := gojq.Parse(source) // anew, since compiling rewrites it
			if err != nil {
				return nil, err
			}
			if paths {
				query = withoutDefaults(query)
			}
			return compileMetered(query, paths)
		})
	}
	return &Expression{Source: source, Collection: collection(query), program: source, values: compile(false), paths: compile(true)}
}

// Values returns the results for input, which it does not change.
func (e *Expression) Values(ctx context.Context, input jsontree.Value) ([]jsontree.Value, error) {
	code, err := e.values()
	if err != nil {
		return nil, err
	}
	return run(ctx, code, input)
}

// ErrComputed says that an expression's result is no field of its input.
var ErrComputed = errors.New("the value is computed, so it cannot be written")

// Paths returns the places in input that the expression addresses. A constant
// default is ignored, and ".a // .b" addresses .b only while just .b is set.
func (e *Expression) Paths(ctx context.Context, input jsontree.Value) ([]jsontree.Path, error) {
	code, err := e.paths()
	if err != nil {
		return nil, err
	}
	results, err := run(ctx, code, input)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, fmt.Errorf("%w (%w)", ErrComputed, err)
	}
	paths := make([]jsontree.Path, len(results))
	for i, result := range results {
		steps, _ := result.(jsontree.List)
		paths[i] = append(jsontree.Path{}, steps...)
		for j, step := range steps {
			if _, isKey := step.(string); isKey {
				continue
			}
			index, ok := Integer(step)
			if list, _ := jsontree.Get(input, paths[i][:j]...).(jsontree.List); index < 0 {
				index += int64(len(list))
			}
			if !ok || index < 0 {
				return nil, ErrComputed
			}
			paths[i][j] = int(index)
		}
	}
	return paths, nil
}

func run(ctx context.Context, code *gojq.Code, input jsontree.Value) (results []jsontree.Value, err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	defer func() {
		if cause := recover(); cause != nil {
			results, err = nil, fmt.Errorf("jq failed: %v", cause)
		}
	}()
	meter := &meter{Context: ctx, started: time.Now()}
	for iterator := code.RunWithContext(meter, input, meter); ; {
		result, more := iterator.Next()
		if meter.err != nil {
			return nil, meter.err
		}
		if !more {
			return results, nil
		}
		if err, failed := result.(error); failed {
			return nil, err
		}
		if len(results) == MaxResults {
			return nil, fmt.Errorf("more than %d results", MaxResults)
		}
		results = append(results, result)
	}
}

// String converts a result as jq's tostring does.
func String(value jsontree.Value) string {
	if text, ok := value.(string); ok {
		return text
	}
	return jsontree.Encode(value)
}

// Integer converts a whole number, or a string holding one in base 10.
func Integer(value jsontree.Value) (int64, bool) {
	if number, ok := value.(json.Number); ok && strings.ContainsAny(string(number), ".eE") {
		value, _ = number.Float64()
	}
	integer, err := strconv.ParseInt(String(value), 10, 64)
	return integer, err == nil
}
