package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"kite/generator"
	"kite/internal/analysis"
	"kite/internal/crd"
	"kite/internal/kube"
)

// compareFlags ask a generator for the breaking changes of its CRDs.
type compareFlags struct {
	sources       []string
	allowBreaking bool
}

func (f *compareFlags) addTo(cmd *cobra.Command) {
	const usage = "fail at breaking changes from the CRDs of a `SOURCE`: \"installed\", a YAML file or a .star file; repeatable"
	cmd.Flags().Func("compare-crds", usage, func(source string) error {
		if source == "" {
			return errors.New(`want "installed" or a file`)
		}
		f.sources = append(f.sources, source)
		return nil
	})
	cmd.Flags().BoolVar(&f.allowBreaking, "allow-breaking", false, "name what --compare-crds finds, but do not fail")
}

// checkCRDs fails if the manifests' CRDs would not work, or would break what came before.
func (f *generateFlags) checkCRDs(ctx context.Context, options generator.Options, a *generator.Analysis, m *generator.Manifests) error {
	if err := m.CheckConversions(); err != nil {
		return err
	}
	notes, err := f.compare.check(ctx, m, options, f.client)
	a.Notes = append(a.Notes, notes...)
	return err
}

// check returns the breaking changes as an error, or as notes if they are allowed.
func (f *compareFlags) check(ctx context.Context, m *generator.Manifests, options generator.Options, cluster kube.Options) (notes []string, err error) {
	var changes []string
	for _, source := range f.sources {
		var earlier, absent []string
		if source == "installed" {
			earlier, absent, err = installedCRDs(ctx, m, cluster)
		} else if earlier, err = analysis.ReadCRDs(ctx, source, options); err == nil && len(earlier) == 0 {
			err = errors.New(source + " gives no CustomResourceDefinition")
		}
		if err != nil {
			return nil, fmt.Errorf("--compare-crds: %w", err)
		}
		notes = append(notes, absent...)
		for _, change := range m.BreakingChanges(earlier) {
			if !slices.Contains(changes, change) {
				changes = append(changes, change)
			}
		}
	}
	if len(changes) > 0 && !f.allowBreaking {
		return nil, fmt.Errorf("these changes of CRDs can break clients or lose data; --allow-breaking accepts them:\n  %s", strings.Join(changes, "\n  "))
	}
	for _, change := range changes {
		notes = append(notes, "breaking change: "+change)
	}
	return notes, nil
}

// installedCRDs returns the cluster's CRDs with the names of the manifests', and a note for each that it lacks.
func installedCRDs(ctx context.Context, m *generator.Manifests, cluster kube.Options) (found, notes []string, _ error) {
	if len(m.CRDs) == 0 {
		return nil, nil, errors.New("the manifests have no CRD to look for")
	}
	client, err := kube.Connect(ctx, cluster)
	if err != nil {
		return nil, nil, err
	}
	defer client.Close()
	for _, text := range m.CRDs {
		name := crd.Definition(text).Name()
		switch installed, err := crd.Installed(ctx, client, name); {
		case err != nil:
			return nil, nil, err
		case installed == "":
			notes = append(notes, fmt.Sprintf("%s is not installed at %s, so it was compared with nothing", name, client.Config().Host))
		default:
			found = append(found, string(installed))
		}
	}
	return found, notes, nil
}
