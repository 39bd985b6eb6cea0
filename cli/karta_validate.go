package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/client-go/kubernetes/scheme"

	"kite/internal/base/input"
	"kite/internal/karta"
	"kite/internal/karta/live"
	"kite/internal/kube"
)

func newKartaValidateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "validate FILE...",
		Short: "Check Karta definitions, and their paths against the kind's CRD",
		Long: `Report every fault of the definitions in the files, each with its line and field.
- is standard input. Paths are checked against the kind's CRD, which comes from
the same files, --resource or --cluster. No cluster is used unless you ask.`,
		Example: `  kite karta validate kartas/*.yaml
  kite karta validate pipeline-karta.yaml --resource pipeline-crd.yaml
  kite karta validate pipeline-karta.yaml --cluster`,
		Args: cobra.MinimumNArgs(1),
	}
	flags := addKartaFlags(cmd)
	resources := cmd.Flags().StringArray("resource", nil, "check paths against the CRDs in a YAML `FILE`; repeatable")
	cluster := cmd.Flags().Bool("cluster", false, "check paths against the CRDs of the cluster")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		useCluster := *cluster || cmd.Flags().Changed("kubeconfig") || cmd.Flags().Changed("context")
		v := &kartaValidation{cmd: cmd, needsCRD: useCluster || len(*resources) > 0}
		for _, path := range *resources {
			if _, err := v.takeCRDs(path); err != nil {
				return err
			}
		}
		for _, path := range paths {
			v.faults = append(v.faults, v.read(path))
		}
		if useCluster {
			if err := flags.withCluster(cmd, v.addClusterCRDs); err != nil {
				return errors.Join(append(v.faults, err)...)
			}
		}
		for _, parsed := range v.parsed {
			v.faults = append(v.faults, v.checkPaths(parsed))
		}
		if len(v.parsed) == 0 && errors.Join(v.faults...) == nil {
			return errors.New("the files hold CRDs and no definition")
		}
		return errors.Join(v.faults...)
	}
	return cmd
}

// kartaValidation is one run of kite karta validate.
type kartaValidation struct {
	cmd *cobra.Command
	// needsCRD says that the user asked for paths to be checked, so a missing CRD is a fault.
	needsCRD bool
	crds     []string
	parsed   []definitionInFile
	faults   []error
}

type definitionInFile struct {
	*karta.Definition
	path string
}

// takeCRDs keeps the CRDs of a file, and returns its other objects.
func (v *kartaValidation) takeCRDs(path string) (others []input.Object, err error) {
	text, err := readInput(v.cmd, path)
	if err != nil {
		return nil, err
	}
	objects, err := input.Objects(path, text)
	if err == nil && len(objects) == 0 {
		return nil, fmt.Errorf("%s: holds no definition or CRD", path)
	}
	return slices.DeleteFunc(objects, func(object input.Object) bool {
		kind, _ := karta.KindOf(object.JSON) // a definition may leave its kind out
		isCRD := kind.Kind == "CustomResourceDefinition"
		if isCRD {
			v.crds = append(v.crds, object.JSON)
		}
		return isCRD
	}), err
}

func (v *kartaValidation) read(path string) error {
	objects, err := v.takeCRDs(path)
	if err != nil {
		return err
	}
	var earlier []*karta.Definition
	for _, parsed := range v.parsed {
		earlier = append(earlier, parsed.Definition)
	}
	definitions, err := karta.ParseObjects(path, objects)
	for _, definition := range definitions {
		if duplicate := karta.CheckUnique(definition, earlier); duplicate != nil {
			err = errors.Join(err, duplicate)
		} else {
			v.parsed = append(v.parsed, definitionInFile{definition, path})
		}
	}
	return err
}

func (v *kartaValidation) addClusterCRDs(client *kube.Client) error {
	crds, err := live.CRDs(v.cmd.Context(), client)
	v.crds = append(v.crds, crds...)
	return err
}

func (v *kartaValidation) checkPaths(d definitionInFile) error {
	caveat := ""
	switch err := d.CheckPaths(v.crds); {
	case err == nil:
	case !errors.Is(err, karta.ErrNoSchema):
		return err
	case scheme.Scheme.IsGroupRegistered(d.Kind.Group):
		caveat = "; its paths were not checked, since the kind has no CRD"
	case v.needsCRD:
		return fmt.Errorf("%s: definition %q: its paths cannot be checked: %w", d.path, d.Name, err)
	default:
		caveat = "; to check its paths, give the kind's CRD with --resource or --cluster"
	}
	_, err := fmt.Fprintf(v.cmd.OutOrStdout(), "%s: definition %q of %s is valid%s\n", d.path, d.Name, karta.FormatKind(d.Kind), caveat)
	return err
}
