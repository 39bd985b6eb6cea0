package children

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/component-helpers/auth/rbac/validation"

	"kite/internal/engine/control/marks"
	"kite/internal/kube"
	"kite/internal/kube/rawjson"
)

// A search finds the children of parents that lost their record of kinds while no kite was
// running, as by kubectl replace. It lists each kind that kite could prune, at most once in a run.
type search struct {
	config Config

	// mu guards the rest, and is held through the search.
	mu sync.Mutex
	// pending holds the lists that are still to be made, once planned is set.
	pending []kube.Query
	planned bool
	rounds  int
	kinds   map[string][]string // by parent ID
}

// maxSearchRounds keeps a broken API of some other kind from holding up parents for good.
const maxSearchRounds = 3

var pruneVerbs = []string{"list", "watch", "delete"}

// rulesReviews may be created by anyone, and store nothing.
var rulesReviews = &kube.Resource{Group: "authorization.k8s.io", Version: "v1", Kind: "SelfSubjectRulesReview", Plural: "selfsubjectrulesreviews"}

// kindsOf returns the kinds of a parent's children. After an error, the next call goes on with what is left.
func (s *search) kindsOf(ctx context.Context, parentID string) ([]string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.planned {
		queries, err := s.plan(ctx)
		if err != nil {
			return nil, fmt.Errorf("cannot look for earlier children: %w", err)
		}
		s.pending, s.planned, s.kinds = queries, true, map[string][]string{}
	}
	failure := s.listPendingLocked(ctx)
	if failure == nil {
		return s.kinds[parentID], nil
	}
	s.rounds++
	if s.rounds < maxSearchRounds {
		return nil, fmt.Errorf("cannot look for earlier children: %w", failure)
	}
	s.config.WarnOnce("gave up looking for earlier children of some kinds: " + failure.Error())
	s.pending = nil
	return s.kinds[parentID], nil
}

func (s *search) plan(ctx context.Context) (queries []kube.Query, _ error) {
	namespaces := s.config.Namespaces
	if len(namespaces) == 0 {
		namespaces = []string{""}
	}
	for _, namespace := range namespaces {
		prunable, err := s.prunableKinds(ctx, namespace)
		if err != nil {
			return nil, err
		}
		for _, res := range prunable {
			queries = append(queries, kube.Query{Resource: res, Namespace: namespace, Labels: marks.ControllerLabel + "=" + s.config.Controller})
		}
	}
	return queries, nil
}

// parallelLists shortens the search for an administrator, who may prune a hundred kinds.
const parallelLists = 16

// listPendingLocked leaves the lists that fail pending, and returns the first error.
func (s *search) listPendingLocked(ctx context.Context) error {
	queries := s.pending
	found, failures := make([][]*kube.Object, len(queries)), make([]error, len(queries))
	var lists errgroup.Group
	lists.SetLimit(parallelLists)
	for i, q := range queries {
		lists.Go(func() error {
			children, err := s.config.Client.ListMetadata(kube.Quietly(s.granted(ctx, q.Resource, "list")), q)
			found[i], failures[i] = children, kube.IgnoreNotFound(err)
			return failures[i]
		})
	}
	failure := lists.Wait()

	s.pending = nil
	for i, q := range queries {
		if failures[i] != nil {
			s.pending = append(s.pending, q)
		}
		for _, child := range found[i] {
			parent := strings.Clone(child.Annotation(marks.ParentAnnotation))
			if child.Applied != "" && !slices.Contains(s.kinds[parent], kindName(q.Resource)) {
				s.kinds[parent] = append(s.kinds[parent], kindName(q.Resource))
			}
		}
	}
	return failure
}

// granted declares a request that needs no rule of its own.
func (s *search) granted(ctx context.Context, res *kube.Resource, verb string) context.Context {
	return s.config.Client.Declare(ctx, "the search for children", []kube.Right{{Kind: res.String(), Verbs: []string{verb}}})
}

// prunableKinds asks the server what kite may do, so that the search sends nothing that is refused.
func (s *search) prunableKinds(ctx context.Context, namespace string) (prunable []*kube.Resource, _ error) {
	rules, err := s.rulesIn(ctx, namespace)
	if err != nil {
		return nil, err
	}
	seen := map[schema.GroupResource]bool{}
	for _, res := range s.config.Client.Catalog() {
		inReach := res.Namespaced || s.config.Anywhere || !s.config.ParentKind.Namespaced
		supported := !slices.ContainsFunc(pruneVerbs, func(verb string) bool { return !slices.Contains(res.Verbs, verb) })
		needed := rbacv1.PolicyRule{APIGroups: []string{res.Group}, Resources: []string{res.Plural}, Verbs: pruneVerbs}
		permitted, _ := validation.Covers(rules, []rbacv1.PolicyRule{needed})
		if inReach && supported && permitted && res.Plural != "events" && !seen[res.GroupResource()] {
			seen[res.GroupResource()] = true
			prunable = append(prunable, res)
		}
	}
	return prunable, nil
}

// noNamespace is no valid name, so the rules in it are those that hold in all namespaces.
const noNamespace = "-"

func (s *search) rulesIn(ctx context.Context, namespace string) (rules []rbacv1.PolicyRule, _ error) {
	if namespace == "" {
		namespace = noNamespace
	}
	var review authorizationv1.SelfSubjectRulesReview
	review.APIVersion, review.Kind, review.Spec.Namespace = rulesReviews.APIVersion(), rulesReviews.Kind, namespace
	ask := kube.Write{Verb: kube.Create, Resource: rulesReviews, Body: rawjson.Encode(review), DryRun: true}
	reply, err := s.config.Client.Write(s.granted(ctx, rulesReviews, "create"), ask)
	if concernsOnlyChild(err) {
		s.config.WarnOnce("cannot ask which kinds this controller may list, so the children of a parent that lost its annotations may stay: " + err.Error())
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal([]byte(reply.JSON), &review); err != nil {
		return nil, err
	}
	for _, r := range review.Status.ResourceRules {
		rules = append(rules, rbacv1.PolicyRule{Verbs: r.Verbs, APIGroups: r.APIGroups, Resources: r.Resources, ResourceNames: r.ResourceNames})
	}
	return rules, nil
}
