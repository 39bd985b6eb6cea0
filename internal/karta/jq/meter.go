package jq

import (
	"context"
	"encoding/json"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/itchyny/gojq"

	"kite/internal/base/jsontree"
)

// meter is the context of one run. gojq asks for Done before each instruction,
// which counts the steps; calls woven into the expression count the bytes.
// Stopping through the context means that try cannot catch a limit.
type meter struct {
	context.Context
	started time.Time
	steps   int
	bytes   float64
	err     error
}

var stopped = func() chan struct{} {
	done := make(chan struct{})
	close(done)
	return done
}()

func (m *meter) Done() <-chan struct{} {
	m.steps++
	if m.err == nil && m.steps%256 == 0 {
		switch {
		case m.steps > MaxSteps:
			m.err = fmt.Errorf("did not end within %d steps", MaxSteps)
		case time.Since(m.started) > MaxTime:
			m.err = fmt.Errorf("did not end within %v", MaxTime)
		default:
			m.err = m.Context.Err()
		}
	}
	if m.err != nil {
		return stopped
	}
	return nil
}

func (m *meter) Err() error { return m.err }

// charge books bytes and passes value on, or the error once they run out.
func (m *meter) charge(value jsontree.Value, bytes float64) jsontree.Value {
	if bytes > 0 {
		m.bytes += bytes
	}
	if m.bytes > MaxBytes {
		m.err = fmt.Errorf("built more than %d MiB of values", MaxBytes>>20)
		return m.err
	}
	return value
}

const valueBytes = 16

// size counts a shared value each time it occurs, as printing it would.
func size(value jsontree.Value) float64 {
	total := float64(valueBytes)
	switch value := value.(type) {
	case string:
		total += float64(len(value))
	case json.Number:
		total += float64(len(value))
	case *big.Int:
		// Squared, since multiplying and printing take more than linear time.
		total += float64(value.BitLen()) * float64(value.BitLen()) / 1024
	case jsontree.List:
		for i := 0; i < len(value) && total <= MaxBytes; i++ {
			total += size(value[i])
		}
	case jsontree.Map:
		for key, child := range value {
			if total += float64(len(key)) + size(child); total > MaxBytes {
				break
			}
		}
	}
	return total
}

// The hooks get the meter as their first argument.
var hooks = []gojq.CompilerOption{
	gojq.WithVariables([]string{"$_meter"}),
	gojq.WithFunction("_charge_size", 1, 1, func(value any, args []any) any {
		return args[0].(*meter).charge(value, size(value))
	}),
	// Before a string is repeated by multiplication.
	gojq.WithFunction("_charge_repeat", 2, 2, func(value any, args []any) any {
		text, count := value, args[1]
		if _, ok := count.(string); ok {
			text, count = count, text
		}
		if text, ok := text.(string); ok {
			times, _ := strconv.ParseFloat(String(count), 64)
			return args[0].(*meter).charge(value, times*float64(len(text)))
		}
		return value
	}),
	// Before work that may pair each part of one value with all of another.
	gojq.WithFunction("_charge_pairs", 3, 3, func(value any, args []any) any {
		weight, _ := Integer(args[2])
		return args[0].(*meter).charge(value, size(args[1])/valueBytes*size(value)*float64(weight))
	}),
}

const prelude = `
def _built: _charge_size($_meter);
def _unless_null: select(. != null);
def _times(l; r): r as $r | l | _charge_repeat($_meter; $r) * $r | _built;
def _minus(l; r): r as $r | l | _charge_pairs($_meter; $r; 1) - $r;
def _paired(f; weight): . as $in | f | _charge_pairs($_meter; $in; weight);
def _either(l; r): l // r // l;
.`

// pairWeights lists the functions whose cost is their input times their first
// argument. A regular expression can build an object per group and input byte.
var pairWeights = map[string]string{
	"join": "1", "contains": "1", "inside": "1", "indices": "1", "index": "1", "rindex": "1", "test": "1",
	"match": "512", "capture": "512", "scan": "512", "splits": "512", "split": "512", "sub": "512", "gsub": "512",
}

// compileMetered rewrites query in place and compiles it, or path(query).
func compileMetered(query *gojq.Query, asPath bool) (*gojq.Code, error) {
	visit(reflect.ValueOf(query), func(node any) {
		switch node := node.(type) {
		case *gojq.Query:
			meterOperator(node)
		case *gojq.Term:
			meterTerm(node)
		case *gojq.String:
			for _, part := range node.Queries {
				if part.Term.Type == gojq.TermTypeQuery { // an interpolation, also in a key
					part.Term = pipe(part.Term, "_built")
				}
			}
		}
	})
	program, err := gojq.Parse(prelude)
	if err != nil {
		return nil, err
	}
	program.Term = group(query)
	if asPath {
		program.Term = call("path", query).Term
	}
	return gojq.Compile(program, hooks...)
}

func meterOperator(query *gojq.Query) {
	var term *gojq.Term
	switch query.Op {
	case gojq.OpMul:
		term = call("_times", query.Left, query.Right).Term
	case gojq.OpSub:
		term = call("_minus", query.Left, query.Right).Term
	case gojq.OpAdd, gojq.OpDiv:
		term = pipe(group(&gojq.Query{Left: query.Left, Op: query.Op, Right: query.Right}), "_built")
	default:
		return
	}
	*query = gojq.Query{FuncDefs: query.FuncDefs, Term: term}
}

// meterTerm charges what a term builds, and makes its iterations skip null.
func meterTerm(term *gojq.Term) {
	head := *term
	head.SuffixList = nil
	result := &head
	if builds(term) {
		if term.Func != nil {
			meterArguments(term.Func)
		}
		result = pipe(result, "_built")
	}
	for _, suffix := range term.SuffixList {
		if suffix.Iter {
			result = pipe(result, "_unless_null")
		}
		result.SuffixList = append(result.SuffixList, suffix)
	}
	*term = *result
}

func builds(term *gojq.Term) bool {
	switch term.Type {
	case gojq.TermTypeArray, gojq.TermTypeObject, gojq.TermTypeFormat:
		return true
	case gojq.TermTypeFunc:
		return !strings.HasPrefix(term.Func.Name, "$") && !slices.Contains([]string{"select", "not", "_either"}, term.Func.Name)
	}
	return false
}

func meterArguments(function *gojq.Func) {
	weight, paired := pairWeights[function.Name]
	if function.Name == "split" && len(function.Args) == 1 {
		weight = "1" // no regular expression
	}
	for i, argument := range function.Args {
		if paired && i == 0 {
			function.Args[i] = call("_paired", argument, &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeNumber, Number: weight}})
		} else {
			function.Args[i] = &gojq.Query{Term: pipe(group(argument), "_built")}
		}
	}
}
