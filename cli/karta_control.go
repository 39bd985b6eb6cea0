package cli

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"kite/internal/kube/rawjson"
	"kite/internal/run"
)

func newKartaControlCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "control --watch-gvk GROUP/VERSION/KIND,...",
		Short: "Annotate workloads with their status and size, and label their pods",
		Long: `Keep the annotations karta/status, karta/replicas, karta/cpu-request,
karta/memory-request and karta/gpu-request on each workload, and put the label
app.kubernetes.io/managed-by=karta in its pod templates.

Labelling a pod template restarts its pods. Narrow the scope with -n or --selector.`,
		Example: `  kite karta control --watch-gvk=leaderworkerset.x-k8s.io/v1/LeaderWorkerSet
  kite karta control --watch-gvk=batch/v1/Job,apps/v1/Deployment -n ml --selector team=vision
  kite karta control --watch-gvk=apps/v1/Deployment --once --dry-run   # show what it would change`,
		Args: cobra.NoArgs,
	}
	flags := addScriptFlags(cmd)
	flags.addPreviewFlags(cmd)
	var (
		kinds                 []string
		selector              string
		experimental, elected bool
	)
	cmd.Flags().Func("watch-gvk", "watch these `KINDS`, each as group/version/Kind, with commas between; repeatable", func(list string) (err error) {
		kinds, err = appendKinds(kinds, list)
		return err
	})
	cobra.CheckErr(cmd.MarkFlagRequired("watch-gvk"))
	addSelectorFlag(cmd, &selector)
	addExperimentalFlag(cmd, &experimental)
	cmd.Flags().BoolVar(&elected, "leader-election", false, "act only while holding the Lease karta-controller")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		flags.vars.values = append([]string{
			"watch_gvk=" + rawjson.Encode(kinds), "selector=" + selector,
			fmt.Sprint("experimental=", experimental), fmt.Sprint("leader_election=", elected),
		}, flags.vars.values...)
		return flags.run(cmd, run.Shipped("karta-controller.star"))
	}
	return cmd
}

var groupVersionKind = regexp.MustCompile(`^([-a-z0-9.]*/)?v[a-z0-9]+/[A-Z][A-Za-z0-9]*$`)

// appendKinds adds the new kinds of a list, spelt as definitions spell them.
func appendKinds(kinds []string, list string) ([]string, error) {
	for kind := range strings.SplitSeq(list, ",") {
		if kind = strings.TrimSpace(kind); kind == "" {
			continue
		}
		if !groupVersionKind.MatchString(kind) {
			return nil, fmt.Errorf("%q is not group/version/Kind, as in batch/v1/Job or /v1/Pod", kind)
		}
		if kind = strings.TrimPrefix(strings.TrimPrefix(kind, "core/"), "/"); !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	if len(kinds) == 0 {
		return nil, errors.New("names no kind")
	}
	return kinds, nil
}

func addSelectorFlag(cmd *cobra.Command, selector *string) {
	cmd.Flags().FuncP("selector", "l", "only workloads whose labels match `SELECTOR`", func(text string) error {
		*selector = text
		_, err := labels.Parse(text)
		return err
	})
}
