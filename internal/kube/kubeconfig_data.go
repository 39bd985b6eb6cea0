package kube

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"kite/internal/base/input"
)

// maxKubeconfigData is the most that a Secret can hold.
const maxKubeconfigData = 1 << 20

// These leave out the parser's message, which can quote the credentials.
var (
	errNoKubeconfig = errors.New("the text is not a kubeconfig; if it is a Secret's value, read it with k8s.secret_text")
	errBadYAML      = errors.New("the text is not a kubeconfig: its YAML is broken, repeats a key, or passes the limit on nesting or aliases")
)

// parseKubeconfig reads a kubeconfig that may come from anyone, so it must not reach into this machine.
func parseKubeconfig(data, context string) (*clientcmdapi.Config, error) {
	if len(data) > maxKubeconfigData {
		return nil, fmt.Errorf("larger than the limit of %d MiB", maxKubeconfigData>>20)
	}
	text, err := input.Read("the text", strings.NewReader(data))
	if err != nil {
		return nil, err
	}
	// client-go would write out every alias, however large.
	if _, err := input.Nodes("the text", text); err != nil {
		return nil, errBadYAML
	}
	config, err := clientcmd.Load([]byte(text))
	if err != nil || len(config.Clusters) == 0 {
		return nil, errNoKubeconfig
	}
	if config.CurrentContext == "" && context == "" {
		return nil, errors.New("it has no current-context; pass context=")
	}
	return config, checkSelfContained(config)
}

// CurrentContext returns the name of the context that a kubeconfig's text chooses.
func CurrentContext(data string) (string, error) {
	config, err := parseKubeconfig(data, "")
	if err != nil {
		return "", fmt.Errorf("kubeconfig_data: %w", err)
	}
	return config.CurrentContext, nil
}

func checkSelfContained(config *clientcmdapi.Config) error {
	for _, name := range slices.Sorted(maps.Keys(config.Clusters)) {
		if config.Clusters[name].CertificateAuthority != "" {
			return fmt.Errorf("the cluster %q names a file in certificate-authority; use certificate-authority-data", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(config.AuthInfos)) {
		var fault string
		switch user := config.AuthInfos[name]; {
		case user.Exec != nil:
			fault = "runs a program (exec); use a token or a client certificate"
		case user.AuthProvider != nil:
			fault = "has an auth-provider, which can name files; use a token or a client certificate"
		case user.TokenFile != "":
			fault = "names a file in tokenFile; use token"
		case user.ClientCertificate != "":
			fault = "names a file in client-certificate; use client-certificate-data"
		case user.ClientKey != "":
			fault = "names a file in client-key; use client-key-data"
		default:
			continue
		}
		return fmt.Errorf("the user %q %s", name, fault)
	}
	return nil
}
