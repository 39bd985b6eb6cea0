package report

import (
	"context"
	"errors"
	"fmt"
	"io"

	"kite/internal/base/input"
	"kite/internal/karta"
	"kite/internal/karta/live"
)

// A Manifest is the workloads of one file.
type Manifest struct {
	Trees []*Tree
	// Skipped says which objects have no definition, and Failures which could not be read. Each names its line.
	Skipped, Failures []error
}

// DescribeFile describes each workload in a file. What they refer to is looked up in the same file.
func DescribeFile(ctx context.Context, path, text string, definitions live.Definitions, options karta.Options) (*Manifest, error) {
	objects, err := input.Objects(path, text)
	if err != nil {
		return nil, err
	}
	if len(objects) == 0 {
		return nil, fmt.Errorf("%s: holds no object", path)
	}
	var all karta.Objects
	for _, object := range objects {
		all = append(all, object.JSON)
	}
	options.Resolver = all
	m := new(Manifest)
	for _, object := range objects {
		switch tree, err := describeObject(ctx, object.JSON, definitions, options); {
		case errors.Is(err, karta.ErrNoDefinition):
			m.Skipped = append(m.Skipped, fmt.Errorf("%s:%d: %w; give one with --definition", path, object.Line, err))
		case err != nil:
			m.Failures = append(m.Failures, fmt.Errorf("%s:%d: %w", path, object.Line, err))
		default:
			m.Trees = append(m.Trees, tree)
		}
	}
	return m, nil
}

func describeObject(ctx context.Context, json string, definitions live.Definitions, options karta.Options) (*Tree, error) {
	kind, err := karta.KindOf(json)
	if err != nil {
		return nil, err
	}
	definition, err := definitions.Lookup(kind)
	if err != nil {
		return nil, err
	}
	workload, err := karta.NewWorkload(definition, json)
	if err != nil {
		return nil, err
	}
	workload.SetOptions(options)
	return Describe(ctx, workload, nil)
}

// separators go between the trees of one manifest.
var separators = map[Format]string{Text: "\n", YAML: "---\n"}

// Write prints the trees.
func (m *Manifest) Write(w io.Writer, format Format) error {
	for i, tree := range m.Trees {
		if i > 0 {
			if _, err := io.WriteString(w, separators[format]); err != nil {
				return err
			}
		}
		if err := tree.Write(w, format); err != nil {
			return err
		}
	}
	return nil
}
