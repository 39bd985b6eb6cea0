package main

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	metaapply "k8s.io/client-go/applyconfigurations/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var childLabels = map[string]string{"app.kubernetes.io/managed-by": "peer"}

type siteOperator struct{ client.Client }

func (o siteOperator) Reconcile(ctx context.Context, site *Site) (ctrl.Result, error) {
	fmt.Println(site.Name)
	app := map[string]string{"app": site.Name}
	owner := metaapply.OwnerReference().WithAPIVersion(siteVersion.String()).WithKind("Site").
		WithName(site.Name).WithUID(site.UID).WithController(true).WithBlockOwnerDeletion(true)
	deployment := apps.Deployment(site.Name, site.Namespace).WithLabels(childLabels).WithOwnerReferences(owner).
		WithSpec(apps.DeploymentSpec().WithReplicas(site.Spec.Replicas).
			WithSelector(metaapply.LabelSelector().WithMatchLabels(app)).
			WithTemplate(core.PodTemplateSpec().WithLabels(app).
				WithSpec(core.PodSpec().WithContainers(core.Container().WithName("web").WithImage(site.Spec.Image)))))
	service := core.Service(site.Name, site.Namespace).WithLabels(childLabels).WithOwnerReferences(owner).
		WithSpec(core.ServiceSpec().WithSelector(app).WithPorts(core.ServicePort().WithPort(80)))
	if err := o.Apply(ctx, deployment, client.FieldOwner("peer"), client.ForceOwnership); err != nil {
		return ctrl.Result{}, err
	}
	if err := o.Apply(ctx, service, client.FieldOwner("peer"), client.ForceOwnership); err != nil {
		return ctrl.Result{}, err
	}

	ready := metav1.Condition{Type: "Ready", Status: metav1.ConditionFalse, Reason: "ChildNotReady", Message: "the Deployment is not ready", ObservedGeneration: site.Generation}
	if status := deployment.Status; status != nil && status.AvailableReplicas != nil && *status.AvailableReplicas == site.Spec.Replicas {
		ready.Status, ready.Reason, ready.Message = metav1.ConditionTrue, "Reconciled", "all children are ready"
	}
	before := site.clone()
	site.Status.URL = fmt.Sprintf("http://%s.%s.svc", site.Name, site.Namespace)
	if !meta.SetStatusCondition(&site.Status.Conditions, ready) && site.Status.URL == before.Status.URL {
		return ctrl.Result{}, nil
	}
	return ctrl.Result{}, o.Status().Patch(ctx, site, client.MergeFrom(before))
}
