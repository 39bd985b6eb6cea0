package flow

import (
	"context"
	"errors"

	"go.starlark.net/starlark"

	"kite/runtime"
)

// WithThread gives body a thread on which pure builtins can be called. A panic becomes an error.
func WithThread(ctx context.Context, vars *runtime.Vars, body func(*starlark.Thread) error) error {
	// A host looks into its program, so it needs one that is whole.
	empty, err := runtime.Compile("empty.star", "", nil)
	if err != nil {
		return err
	}
	var failure error
	err = runtime.NewHost(empty, runtime.Options{Vars: vars}).RunWith(ctx, func(thread *starlark.Thread) error {
		failure = body(thread)
		return nil
	})
	return errors.Join(err, failure)
}
