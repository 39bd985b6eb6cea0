package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// operator has each controller give Sites their children and status, in a new
// cluster each time, and then restarts it.
func (b *bench) operator(ctx context.Context) error {
	for _, st := range b.stages(1000) {
		err := alternate(b.rounds, st.sides, func(who side) error {
			return b.withSites(ctx, st.size, func(c *cluster) error { return b.operateOnce(ctx, c, who, st) })
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) operateOnce(ctx context.Context, c *cluster, who side, st stage) error {
	changes, err := follow(ctx, c.sites(), "")
	if err != nil {
		return err
	}
	defer changes.Stop()
	s, err := b.measure(ctx, c, who, "operator", func(ctx context.Context, p *process) (sample, error) {
		p.ignoreOutput(ctx)
		if err := until(ctx, changes, st.size, hasStatus); err != nil {
			return nil, err
		}
		return p.finished(st.size), c.checkSites(ctx, st.size)
	})
	if err != nil {
		return err
	}
	b.record(st.name+"/"+string(who), s)

	s, err = b.measure(ctx, c, who, "operator", func(ctx context.Context, p *process) (sample, error) {
		if err := p.prints(ctx, st.size, siteName); err != nil {
			return nil, err
		}
		return p.finished(st.size), c.checkSites(ctx, st.size)
	})
	if err == nil {
		b.record(st.name+"-restart/"+string(who), s)
	}
	return err
}

// checkSites waits for the writes to end, and then checks each Site and its children.
func (c *cluster) checkSites(ctx context.Context, count int) error {
	if err := c.settle(ctx); err != nil {
		return err
	}
	// The server lists by name, so the three lists line up.
	sites, err1 := c.sites().List(ctx, metav1.ListOptions{})
	deployments, err2 := c.AppsV1().Deployments(namespace).List(ctx, metav1.ListOptions{})
	services, err3 := c.CoreV1().Services(namespace).List(ctx, metav1.ListOptions{FieldSelector: "metadata.name!=kubernetes"})
	if err := cmp.Or(err1, err2, err3); err != nil {
		return err
	}
	if len(sites.Items) != count || len(deployments.Items) != count || len(services.Items) != count {
		return fmt.Errorf("there are %d Sites, %d Deployments and %d Services; want %d of each", len(sites.Items), len(deployments.Items), len(services.Items), count)
	}
	for i := range count {
		site, deployment, service := &sites.Items[i], &deployments.Items[i], &services.Items[i]
		pod, ports := deployment.Spec.Template, service.Spec.Ports
		switch {
		case !hasStatus(site):
			return fmt.Errorf("%s has the wrong status: %v", site.GetName(), site.Object["status"])
		case !metav1.IsControlledBy(deployment, site) || !metav1.IsControlledBy(service, site):
			return fmt.Errorf("%s does not control its children", site.GetName())
		case *deployment.Spec.Replicas != siteReplicas(i) || pod.Spec.Containers[0].Image != siteImage:
			return fmt.Errorf("%s has the wrong Deployment: %v", site.GetName(), &deployment.Spec)
		case len(ports) != 1 || ports[0].Port != 80 || !maps.Equal(service.Spec.Selector, pod.Labels):
			return fmt.Errorf("%s has the wrong Service: %v", site.GetName(), &service.Spec)
		}
	}
	return nil
}
