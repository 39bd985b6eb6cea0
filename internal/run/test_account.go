package run

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"kite/generator"
	"kite/internal/analysis"
	"kite/internal/kube"
	"kite/internal/kube/rawjson"
	"kite/runtime"
	"kite/testmod"
)

// A testAccount is a service account with the rights that are generated for one script of a test.
type testAccount struct {
	file *testFile
	// admin has the tester's own rights.
	admin         *kube.Client
	user          string
	installedCRDs []string
	refused       func(message string)
	// made lists what Close has to delete.
	made []kube.Manifest
}

// Grant does what applying the script's manifests would, for --watch-namespace and the test's namespace.
func (f *testFile) Grant(ctx context.Context, program *runtime.Program, vars map[string]string, refused func(string)) (testmod.File, error) {
	options := f.runner.clusterOptions().Client
	if err := f.connect(ctx, &options); err != nil {
		return nil, err
	}
	admin, err := kube.Connect(ctx, options)
	if err != nil {
		return nil, err
	}
	a := &testAccount{file: f, admin: admin, refused: refused}
	found, err := f.analyze(ctx, program, vars, admin)
	if err == nil {
		err = a.install(ctx, found)
	}
	if err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

func (f *testFile) analyze(ctx context.Context, program *runtime.Program, vars map[string]string, admin *kube.Client) (*analysis.Result, error) {
	config := f.runner.config
	flags := slices.Clone(config.Vars)
	for _, name := range slices.Sorted(maps.Keys(vars)) {
		flags = append(flags, name+"="+vars[name])
	}
	return analysis.Analyze(ctx, program, analysis.Options{
		Namespace: admin.Namespace, WatchNamespace: admin.Namespace, Vars: flags, VarFiles: config.VarFiles,
		Permissions: config.Permissions | runtime.Net, // test.http needs no flag, and an analysis sends nothing
		Cluster:     func() (kube.Catalog, error) { return admin.Catalog(), nil }, Log: slog.New(slog.DiscardHandler),
	})
}

func (a *testAccount) install(ctx context.Context, found *analysis.Result) error {
	// The CRDs stay, as they do when a script applies them itself.
	for _, crd := range found.CRDs {
		m, err := a.admin.Manifest(ctx, crd, "")
		if err == nil {
			_, err = a.admin.Write(ctx, kube.Write{Verb: kube.Apply, Resource: m.Resource, Key: m.Key, Body: m.JSON})
		}
		if err != nil {
			return fmt.Errorf("installing the script's CRDs: %w", err)
		}
	}
	account, err := a.create(ctx, `{"apiVersion":"v1","kind":"ServiceAccount","metadata":{"generateName":"kite-test-"}}`)
	if err != nil {
		return err
	}
	for _, role := range generator.Roles(metav1.ObjectMeta{Name: account.Name, Namespace: account.Namespace}, found.Rules) {
		if _, err := a.create(ctx, rawjson.Encode(role)); err != nil {
			return err
		}
	}
	a.user, a.installedCRDs = "system:serviceaccount:"+account.Namespace+":"+account.Name, found.InstalledCRDs
	return a.awaitEffect(ctx, found)
}

func (a *testAccount) create(ctx context.Context, text string) (*kube.Object, error) {
	m, err := a.admin.Manifest(ctx, text, a.admin.Namespace)
	if err != nil {
		return nil, err
	}
	made, err := a.admin.Write(ctx, kube.Write{Verb: kube.Create, Resource: m.Resource, Key: m.Key, Body: m.JSON})
	if err != nil {
		return nil, fmt.Errorf("creating a %s for the script: %w", m.Resource.Kind, err)
	}
	m.Key = made.Key
	a.made = append(a.made, m)
	return made, nil
}

var (
	accessReviews = &kube.Resource{Group: "authorization.k8s.io", Version: "v1", Kind: "SelfSubjectAccessReview", Plural: "selfsubjectaccessreviews"}
	selfReviews   = &kube.Resource{Group: "authentication.k8s.io", Version: "v1", Kind: "SelfSubjectReview", Plural: "selfsubjectreviews"}
)

// awaitEffect waits until the server goes by the new roles and CRDs, so that a refusal is the script's own.
func (a *testAccount) awaitEffect(ctx context.Context, found *analysis.Result) error {
	options := a.admin.Options()
	options.Impersonate = a.user
	client, err := kube.Connect(ctx, options)
	if err != nil {
		return fmt.Errorf("acting as %s: %w", a.user, err)
	}
	defer client.Close()
	await := func(what string, holds wait.ConditionWithContextFunc) error {
		if err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, 2*time.Minute, true, holds); err != nil {
			return fmt.Errorf("waiting for %s: %w", what, err)
		}
		return nil
	}
	for _, rule := range found.Rules {
		if err := await("the right to "+rule.String(), func(ctx context.Context) (bool, error) { return allows(ctx, client, rule) }); err != nil {
			return err
		}
	}
	for _, crd := range found.CRDs {
		for _, res := range kube.ResourcesOf(kube.Parse(crd)) {
			if err := await("the kind "+res.Kind, func(ctx context.Context) (bool, error) { return mayBeOwner(ctx, client, res), nil }); err != nil {
				return err
			}
		}
	}
	return nil
}

func allows(ctx context.Context, client *kube.Client, rule analysis.Rule) (bool, error) {
	asked := &authorizationv1.ResourceAttributes{Namespace: rule.Namespace, Verb: rule.Verbs[0], Group: rule.APIGroups[0]}
	asked.Resource, asked.Subresource, _ = strings.Cut(rule.Resources[0], "/")
	if len(rule.ResourceNames) > 0 {
		asked.Name = rule.ResourceNames[0]
	}
	review := authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: asked}}
	reply, err := client.Write(ctx, kube.Write{Verb: kube.Create, Resource: accessReviews, Body: rawjson.Encode(review)})
	return err == nil && reply.Get("status.allowed").Type == gjson.True, err
}

// mayBeOwner reports whether a new kind is known to the server's check of owner references, which can take 30 seconds.
// Until then, only an administrator can create children. The question is a review, since that is never stored.
func mayBeOwner(ctx context.Context, client *kube.Client, res *kube.Resource) bool {
	owner := metav1.OwnerReference{APIVersion: res.APIVersion(), Kind: res.Kind, Name: "any", UID: "any", BlockOwnerDeletion: new(true)}
	body := rawjson.Set("{}", "metadata.ownerReferences.0", rawjson.Encode(owner))
	_, err := client.Write(ctx, kube.Write{Verb: kube.Create, Resource: selfReviews, Body: body})
	return err == nil || !strings.Contains(err.Error(), "cannot find RESTMapping")
}

func (a *testAccount) Prepare(output io.Writer) (runtime.Options, []*runtime.Module, func()) {
	cluster := a.file.runner.clusterOptions()
	cluster.Client.Impersonate, cluster.Client.OnMissingRight, cluster.InstalledCRDs = a.user, a.refused, a.installedCRDs
	return a.file.prepare(output, cluster)
}

// Close deletes the account and its roles, since some of them outlive the test's namespace.
func (a *testAccount) Close() (err error) {
	defer a.admin.Close()
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	for _, m := range slices.Backward(a.made) {
		err = errors.Join(err, kube.IgnoreNotFound(a.admin.Delete(ctx, m.Resource, m.Key, "", metav1.DeleteOptions{})))
	}
	return err
}
