package analysis

import (
	"context"
	"fmt"
	"slices"
	"time"

	"kite/runtime"
)

// ResourceCRDs returns the CRDs in the files of options.Resources, as JSON.
func ResourceCRDs(ctx context.Context, options Options) (all []string, _ error) {
	for _, path := range options.Resources {
		found, err := ReadCRDs(ctx, path, options)
		if err == nil && len(found) == 0 {
			err = fmt.Errorf("%s gives no CustomResourceDefinition", path)
		}
		if err != nil {
			return nil, fmt.Errorf("--resource: %w", err)
		}
		all = append(all, found...)
	}
	return all, nil
}

// ownCRDsLimit is the time that [OwnCRDs] gives a top level.
const ownCRDsLimit = 2 * time.Second

// OwnCRDs runs the top level and main() with no effects, and returns the CRDs that they
// build or apply, as JSON. After an error it still returns those that it has met.
// Of the permissions, only those for files count, since no other is made use of.
func OwnCRDs(ctx context.Context, program *runtime.Program, vars *runtime.Vars, permissions runtime.Permission) ([]string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, ownCRDsLimit, fmt.Errorf("the top level did not end within the limit of %s", ownCRDsLimit))
	defer cancel()
	permissions |= runtime.AllPermissions &^ (runtime.OwnFiles | runtime.Files)
	run := &topLevel{program: program, options: Options{Permissions: permissions}}
	err := run.runWith(ctx, vars)
	return slices.Concat(run.builtCRDs, run.crds), err
}
