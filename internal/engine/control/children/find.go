package children

import (
	"context"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kite/internal/engine/control/marks"
	"kite/internal/kube"
	"kite/internal/kube/rawjson"
)

// Find asks the server for the children of one resource that any controller has given a parent.
func Find(ctx context.Context, client *kube.Client, parent *kube.Object, res *kube.Resource) ([]*kube.Object, error) {
	var found []*kube.Object
	if res.Namespaced || parent.Namespace == "" {
		marked, err := client.List(ctx, kube.Query{Resource: res, Namespace: parent.Namespace, Labels: marks.ControllerLabel})
		if err != nil {
			return nil, err
		}
		found = slices.DeleteFunc(marked, func(child *kube.Object) bool { return child.Controller().Get("uid").Str != parent.UID })
	}
	if parent.Namespace == "" || parent.UID == "" {
		return found, nil
	}

	// A script that knows of no remote children has rights only in the parent's namespace. Any other
	// looks for them, since its copy of the parent may be from before there were any.
	if res.Namespaced && !hasRemoteChildren(parent) {
		if allowed, err := mayListEverywhere(ctx, client, res); !allowed {
			return found, err
		}
	}
	remote, err := client.List(ctx, kube.Query{Resource: res, Labels: marks.ParentUIDLabel + "=" + parent.UID})
	if err != nil {
		return nil, err
	}
	found = append(found, slices.DeleteFunc(remote, func(child *kube.Object) bool {
		// Labels get copied, as from a Service to its Endpoints.
		_, key, marked := marks.ParentOf(child)
		return !marked || key != parent.Key || child.Controller().Exists()
	})...)
	slices.SortFunc(found, func(a, b *kube.Object) int { return a.Compare(b.Key) })
	return found, nil
}

// accessReviews may be created by anyone, and store nothing.
var accessReviews = &kube.Resource{Group: "authorization.k8s.io", Version: "v1", Kind: "SelfSubjectAccessReview", Plural: "selfsubjectaccessreviews"}

// mayListEverywhere asks first, so that no refused request shows in the audit log.
func mayListEverywhere(ctx context.Context, client *kube.Client, res *kube.Resource) (bool, error) {
	var review authorizationv1.SelfSubjectAccessReview
	review.APIVersion, review.Kind = accessReviews.APIVersion(), accessReviews.Kind
	review.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{Verb: "list", Group: res.Group, Resource: res.Plural}
	ctx = client.Declare(ctx, "the search for children", []kube.Right{{Kind: accessReviews.String(), Verbs: []string{"create"}}})
	reply, err := client.Write(ctx, kube.Write{Verb: kube.Create, Resource: accessReviews, Body: rawjson.Encode(review), DryRun: true})
	if apierrors.IsForbidden(err) {
		return false, nil
	}
	return err == nil && reply.Get("status.allowed").Bool(), err
}

func hasRemoteChildren(parent *kube.Object) bool {
	return slices.ContainsFunc(parent.Finalizers(), func(name string) bool { return strings.HasPrefix(name, string(marks.Kinds)) })
}
