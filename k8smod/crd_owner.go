package k8smod

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	"kite/internal/kube"
)

// A CRD has one owner. Where manifests install it, that is kubectl or Helm, and the script
// only reads it. Elsewhere the script writes it, in a way that lets them take over later.

// writeCRD makes the write of a CRD, unless the CRD is installed, and waits until its kind can be used.
func (r *request) writeCRD(w kube.Write) (*kube.Object, error) {
	inOwnCluster := r.Receiver == nil
	if inOwnCluster && !w.DryRun {
		r.module.Manager(r.Call).Declare(w.Key.Name)
	}
	if inOwnCluster && slices.Contains(r.module.options.InstalledCRDs, w.Key.Name) {
		return r.installedCRD(w)
	}
	reply, err := r.client.Write(r.ctx, w)
	if inOwnCluster && w.Verb == kube.Apply && apierrors.IsConflict(err) {
		return nil, fmt.Errorf("%w; if manifests install this CRD, change it there, and run with --installed-crd %s", err, w.Key.Name)
	}
	if err != nil || w.DryRun || r.client.Options().Preview != nil {
		return reply, err
	}
	if err := r.awaitServed(reply); err != nil {
		return nil, err
	}
	// A script that forces, or names a manager, means to own. A handler would write at every pass.
	if inOwnCluster && w.Verb == kube.Apply && w.Manager == kube.DefaultManager && !w.Force && r.pass == nil {
		// The list is replaced whole, so the script's next apply does not need to own it.
		if err := r.client.Disown(r.ctx, w.Resource, w.Key, "spec", "versions"); err != nil {
			r.Host().Log().Warn("the script still owns the CRD's versions, so kubectl or Helm needs --force-conflicts to change them",
				"crd", w.Key.Name, "error", err)
		}
	}
	return reply, nil
}

// installedCRD stands in for a write. A CRD that differs from the script's is no error,
// since a Pod may start between the two steps of an upgrade or a rollback.
func (r *request) installedCRD(w kube.Write) (*kube.Object, error) {
	ctx := r.client.Declare(r.ctx, r.Builtin.Name, []kube.Right{{Kind: w.Resource.String(), Verbs: []string{"get"}}})
	installed, err := r.client.Get(ctx, w.Resource, w.Key)
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("%w; --installed-crd leaves it to the manifests, so apply those", err)
	} else if err != nil {
		return nil, err
	}
	has := declaredBy(installed.JSON)
	if missing := slices.DeleteFunc(declaredBy(w.Body), func(part string) bool { return slices.Contains(has, part) }); len(missing) > 0 {
		r.Host().Log().Warn("the installed CRD lacks what the script declares, and the server drops unknown fields; apply the script's manifests",
			"crd", w.Key.Name, "missing", strings.Join(missing, ", "))
	}
	return installed, r.awaitServed(installed)
}

// declaredBy lists a CRD's versions and their fields, as in "v1" and "v1.spec.size".
func declaredBy(crd string) (parts []string) {
	var add func(path string, schema gjson.Result)
	add = func(path string, schema gjson.Result) {
		parts = append(parts, path)
		for schema.Get("items").IsObject() {
			schema = schema.Get("items")
		}
		if values := schema.Get("additionalProperties"); values.IsObject() {
			add(path+".*", values)
		}
		fields := schema.Get("properties").Map()
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			add(path+"."+name, fields[name])
		}
	}
	for _, version := range gjson.Get(crd, "spec.versions").Array() {
		add(version.Get("name").Str, version.Get("schema.openAPIV3Schema"))
	}
	return parts
}

// awaitServed waits until the client knows each version of a CRD as it now is.
func (r *request) awaitServed(crd *kube.Object) error {
	const limit = 30 * time.Second
	served := func() bool {
		for _, want := range kube.ResourcesOf(crd) {
			known, err := r.client.Known(want.Group + "/" + want.Version + "/" + want.Plural)
			if err != nil || known.HasStatus != want.HasStatus {
				return false
			}
		}
		return true
	}
	if served() {
		return nil
	}
	err := wait.PollUntilContextTimeout(r.ctx, 50*time.Millisecond, limit, false, func(ctx context.Context) (bool, error) {
		return r.client.Rediscover(ctx) == nil && served(), nil
	})
	if err != nil {
		return fmt.Errorf("CRD %s is stored but not served; kubectl describe shows why: %w", crd.Name, err)
	}
	return nil
}
