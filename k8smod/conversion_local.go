package k8smod

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"kite/internal/crd"
	"kite/internal/engine/admission"
	"kite/internal/engine/listen"
	"kite/internal/kube"
	"kite/internal/values/k8sobj"
	"kite/runtime"
)

// serveOnLoopback serves a conversion with a new certificate on a free port, and has the cluster call there until remove.
func (k *K8s) serveOnLoopback(c *runtime.Call, route admission.Route) (remove func(), _ error) {
	client, err := k.Client(c)
	if err != nil {
		return nil, err
	}
	cert, key, err := admission.SelfSigned(365*24*time.Hour, "127.0.0.1")
	if err != nil {
		return nil, err
	}
	pem := map[string][]byte{"certificate": cert, "key": key}
	files := listen.KeyPair{Cert: "certificate", Key: "key", Read: func(name string) (string, error) { return string(pem[name]), nil }}
	address, stopServing, err := new(admission.Servers).Add("127.0.0.1:0", files, route, c.Host().Log())
	if err != nil {
		return nil, err
	}
	definition := k8sobj.ConversionOf(c.Value("crd")).Definition
	local := &localConversion{
		client: client, definition: definition, url: "https://" + address.String() + route.Path,
		log: c.Host().Log().With("crd", definition.Name()),
	}
	if err := local.attach(c.Context(), cert); err != nil {
		stopServing()
		return nil, err
	}
	return func() {
		local.detach()
		stopServing()
	}, nil
}

// A localConversion points a cluster's CRD at this process, and away from it again.
type localConversion struct {
	client *kube.Client
	// definition is the script's, which awaits a webhook.
	definition crd.Definition
	url        string
	log        *slog.Logger
}

func (l *localConversion) declare(ctx context.Context) context.Context {
	return l.client.Declare(ctx, "conversion", []kube.Right{{Kind: crd.Definitions.String(), Verbs: []string{"get", "patch"}}})
}

func (l *localConversion) attach(ctx context.Context, cert []byte) error {
	ctx = l.declare(ctx)
	installed, err := crd.Installed(ctx, l.client, l.definition.Name())
	switch {
	case err != nil:
		return err
	case installed == "":
		return fmt.Errorf("the cluster has no CRD %s; call k8s.apply with it first", l.definition.Name())
	case installed.HasDeployedWebhook():
		l.log.Warn("the cluster has its own conversion webhook, so this script's functions are not called")
		return nil
	case l.client.Options().Preview != nil:
		l.log.Warn("a dry run cannot point the CRD at this process, so it cannot read objects that need a conversion")
		return nil
	}
	if err := l.apply(ctx, l.definition.WithWebhook(admissionv1.WebhookClientConfig{URL: &l.url, CABundle: cert})); err != nil {
		return err
	}
	l.log.Info("the CRD is converted by this process, which only an API server on this machine can reach")
	return nil
}

// detach leaves the CRD as k8s.apply did, unless it points elsewhere.
func (l *localConversion) detach() {
	ctx, cancel := context.WithTimeout(l.declare(context.Background()), 5*time.Second)
	defer cancel()
	installed, err := crd.Installed(ctx, l.client, l.definition.Name())
	if err == nil && installed.WebhookURL() == l.url {
		err = l.apply(ctx, l.definition)
	}
	if err != nil {
		l.log.Warn("the CRD may still point at this process", "error", err)
	}
}

func (l *localConversion) apply(ctx context.Context, d crd.Definition) error {
	key := kube.Key{Name: d.Name()}
	if _, err := l.client.Write(ctx, kube.Write{Verb: kube.Apply, Resource: crd.Definitions, Key: key, Body: string(d)}); err != nil {
		return err
	}
	// As after k8s.apply, manifests can take over with no conflict. A URL stays owned, so that the next apply removes it.
	if d.AwaitsWebhook() {
		if err := l.client.Disown(ctx, crd.Definitions, key, "spec", "conversion"); err != nil {
			return err
		}
	}
	return l.client.Disown(ctx, crd.Definitions, key, "spec", "versions")
}
