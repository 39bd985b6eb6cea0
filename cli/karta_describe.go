package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kite/internal/base/input"
	"kite/internal/karta"
	"kite/internal/karta/live"
	"kite/internal/karta/report"
	"kite/internal/kube"
)

func newKartaDescribeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "describe (TYPE/NAME | -f FILE)",
		Short: "Show a workload as a tree of components",
		Long: `Show a workload's components with their replicas, requests and live pods.
With -f, describe the workloads in a manifest; no cluster is used.`,
		Example: `  kite karta describe deployment/web -n shop
  kite karta describe -f pipeline.yaml --definition pipeline-karta.yaml -o json`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags, format := addKartaFlags(cmd), addReportFlag(cmd)
	addExperimentalFlag(cmd, &flags.experimental)
	var manifest, definitions string
	cmd.Flags().StringVarP(&manifest, "filename", "f", "", "read workloads from `FILE`, or - for standard input")
	cmd.Flags().StringVar(&definitions, "definition", "", "prefer the definitions in `FILE`")
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if _, _, named := typeAndName(args); manifest == "" && !named || manifest != "" && len(args) > 0 {
			return errors.New("want either TYPE/NAME or -f FILE")
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		d := describer{cmd: cmd, format: format(), registry: new(karta.Registry)}
		if definitions != "" {
			if d.preferred, err = readDefinitions(cmd, definitions); err != nil {
				return err
			}
		}
		if manifest != "" {
			return d.describeFile(manifest)
		}
		return flags.withDefinitions(cmd, func(client *kube.Client, registry *karta.Registry) error {
			d.registry = registry
			kind, name, _ := typeAndName(args)
			return d.describeLive(client, kind, name)
		})
	}
	return cmd
}

// typeAndName takes TYPE/NAME or TYPE NAME. A type may have slashes of its own.
func typeAndName(args []string) (kind, name string, ok bool) {
	joined := strings.Join(args, "/")
	last := strings.LastIndex(joined, "/")
	kind, name = joined[:max(last, 0)], joined[last+1:]
	return kind, name, kind != "" && name != "" && len(args) <= 2
}

type describer struct {
	cmd       *cobra.Command
	format    report.Format
	preferred []*karta.Definition
	registry  *karta.Registry
	written   int
}

func (d *describer) Lookup(kind schema.GroupVersionKind) (*karta.Definition, error) {
	if i := slices.IndexFunc(d.preferred, func(given *karta.Definition) bool { return given.Kind == kind }); i >= 0 {
		return d.preferred[i], nil
	}
	return d.registry.Lookup(kind)
}

func (d *describer) describeLive(client *kube.Client, kind, name string) error {
	ctx := d.cmd.Context()
	resource, definition, err := live.Find(ctx, client, d, kind)
	if err != nil {
		return err
	}
	object, err := client.Get(ctx, resource, resource.Key(client.Namespace, name))
	if err != nil {
		return err
	}
	pods, err := live.Pods(ctx, client, object)
	if err != nil {
		d.cmd.PrintErrf("Warning: the pods are left out: %v\n", err)
	}
	return d.write(definition, object.JSON, pods)
}

// describeFile passes over objects that are no workloads, unless there is nothing else.
func (d *describer) describeFile(path string) error {
	text, err := readInput(d.cmd, path)
	if err != nil {
		return err
	}
	objects, err := input.Objects(path, text)
	if err != nil {
		return err
	}
	if len(objects) == 0 {
		return fmt.Errorf("%s: holds no object", path)
	}
	var failures, skipped []error
	for _, object := range objects {
		err := d.describeObject(object.JSON)
		if err == nil {
			continue
		}
		if err = fmt.Errorf("%s:%d: %w", path, object.Line, err); errors.Is(err, karta.ErrNoDefinition) {
			skipped = append(skipped, fmt.Errorf("%w; give one with --definition", err))
		} else {
			failures = append(failures, err)
		}
	}
	if d.written == 0 {
		return errors.Join(append(failures, skipped...)...)
	}
	for _, err := range skipped {
		d.cmd.PrintErrf("Skipped %v\n", err)
	}
	return errors.Join(failures...)
}

func (d *describer) describeObject(json string) error {
	kind, err := karta.KindOf(json)
	if err != nil {
		return err
	}
	definition, err := d.Lookup(kind)
	if err != nil {
		return err
	}
	return d.write(definition, json, nil)
}

// separators go between the reports of one manifest.
var separators = map[report.Format]string{report.Text: "\n", report.YAML: "---\n"}

func (d *describer) write(definition *karta.Definition, json string, pods []string) error {
	workload, err := karta.NewWorkload(definition, json)
	if err != nil {
		return err
	}
	tree, err := report.Describe(d.cmd.Context(), workload, pods)
	if err != nil {
		return err
	}
	if d.written++; d.written > 1 {
		if _, err := fmt.Fprint(d.cmd.OutOrStdout(), separators[d.format]); err != nil {
			return err
		}
	}
	return tree.Write(d.cmd.OutOrStdout(), d.format)
}
