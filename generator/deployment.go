package generator

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"kite/internal/engine/health"
)

// MountPath is where the Pod finds the bundle.
const MountPath = "/etc/kite"

// runArgs returns the arguments of kite in the Pod.
func runArgs(a *Analysis, flags []string) []string {
	args := []string{"run", MountPath + "/" + a.Bundle.Script}
	if a.options.WatchNamespace != "" {
		args = append(args, "--namespace="+a.options.WatchNamespace)
	}
	for _, file := range a.Bundle.VarFiles {
		args = append(args, "--var-file="+MountPath+"/"+file)
	}
	for _, setting := range a.options.Vars {
		args = append(args, "--var="+setting)
	}
	return append(args, flags...)
}

func deployment(meta metav1.ObjectMeta, a *Analysis, install Install) (*appsv1.Deployment, error) {
	strategy, err := strategyFor(a.Controllers, install.Replicas)
	if err != nil {
		return nil, err
	}
	volume := &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: meta.Name}}
	for _, file := range a.Bundle.Files {
		volume.Items = append(volume.Items, corev1.KeyToPath{Key: file.key(), Path: file.Path})
	}
	var spread []corev1.TopologySpreadConstraint
	if install.Replicas > 1 {
		spread = spreading(meta)
	}
	return &appsv1.Deployment{TypeMeta: typeOf("apps/v1", "Deployment"), ObjectMeta: meta, Spec: appsv1.DeploymentSpec{
		Replicas: &install.Replicas, Strategy: strategy, Selector: &metav1.LabelSelector{MatchLabels: meta.Labels},
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: meta.Labels, Annotations: map[string]string{"kite/checksum": a.Bundle.checksum()}},
			Spec: corev1.PodSpec{
				ServiceAccountName:        meta.Name,
				TopologySpreadConstraints: spread,
				SecurityContext: &corev1.PodSecurityContext{
					// The user is the image's, or the one that OpenShift assigns.
					RunAsNonRoot:   new(true),
					SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
				},
				Containers: []corev1.Container{container(a, install)},
				Volumes:    []corev1.Volume{{Name: "script", VolumeSource: corev1.VolumeSource{ConfigMap: volume}}},
			},
		},
	}}, nil
}

// spreading prefers other nodes and zones, so that a small cluster still runs every replica.
func spreading(meta metav1.ObjectMeta) (all []corev1.TopologySpreadConstraint) {
	for _, key := range []string{corev1.LabelHostname, corev1.LabelTopologyZone} {
		all = append(all, corev1.TopologySpreadConstraint{
			MaxSkew: 1, TopologyKey: key, WhenUnsatisfiable: corev1.ScheduleAnyway, LabelSelector: &metav1.LabelSelector{MatchLabels: meta.Labels},
		})
	}
	return all
}

// disruptionBudget never holds up a drain for a broken Pod, or after the replicas go back to one.
func disruptionBudget(meta metav1.ObjectMeta) *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{TypeMeta: typeOf("policy/v1", "PodDisruptionBudget"), ObjectMeta: meta, Spec: policyv1.PodDisruptionBudgetSpec{
		Selector:       &metav1.LabelSelector{MatchLabels: meta.Labels},
		MaxUnavailable: new(intstr.FromInt32(1)), UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
	}}
}

// strategyFor lets old and new Pods overlap only if a Lease keeps all but one from writing.
func strategyFor(controllers []Controller, replicas int32) (appsv1.DeploymentStrategy, error) {
	i := slices.IndexFunc(controllers, func(c Controller) bool { return !c.Elected || c.FixedIdentity })
	if i < 0 {
		return appsv1.DeploymentStrategy{Type: appsv1.RollingUpdateDeploymentStrategyType, RollingUpdate: &appsv1.RollingUpdateDeployment{
			MaxSurge: new(intstr.FromInt32(1)), MaxUnavailable: new(intstr.FromInt32(0)),
		}}, nil
	}
	var err error
	if c := controllers[i]; replicas > 1 && c.Elected {
		err = fmt.Errorf("%s: with --replicas %d every Pod would lead, since all have the same identity; leave identity out", c.Place, replicas)
	} else if replicas > 1 {
		err = fmt.Errorf("%s: with --replicas %d every Pod would write; pass leader_election = True there, and stop a running version that lacks it before applying this one", c.Place, replicas)
	}
	return appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}, err
}

func container(a *Analysis, install Install) corev1.Container {
	request := resource.MustParse("64Mi")
	if install.Memory.Cmp(request) < 0 {
		request = install.Memory
	}
	c := corev1.Container{
		Name: "controller", Image: install.Image,
		// The collector works harder near this, which leaves room for what is not heap.
		Env: []corev1.EnvVar{{Name: "GOMEMLIMIT", Value: strconv.FormatInt(install.Memory.Value()*9/10>>20, 10) + "MiB"}},
		Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("50m"), corev1.ResourceMemory: request},
			Limits:   corev1.ResourceList{corev1.ResourceMemory: install.Memory},
		},
		VolumeMounts:             []corev1.VolumeMount{{Name: "script", MountPath: MountPath, ReadOnly: true}},
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		},
	}
	args := runArgs(a, install.Flags)
	for _, name := range a.installedCRDs() {
		args = append(args, "--installed-crd="+name)
	}
	for _, arg := range args {
		// The kubelet expands $(NAME), and reads $$ as one $.
		c.Args = append(c.Args, strings.ReplaceAll(arg, "$", "$$"))
	}
	addProbes(&c, a)
	return c
}

func (a *Analysis) installedCRDs() []string {
	if a.result == nil {
		return nil // the caller has made the analysis by hand
	}
	return a.result.InstalledCRDs
}

// healthPort returns the one that the script's controllers and webhooks share, or 0.
func (a *Analysis) healthPort() (port int) {
	for _, c := range a.Controllers {
		port = cmp.Or(port, c.HealthPort)
	}
	for _, server := range slices.Concat(a.Servers, a.Receivers) {
		port = cmp.Or(port, server.Call.Int("health_port"))
	}
	return port
}

func addProbes(c *corev1.Container, a *Analysis) {
	elected := slices.IndexFunc(a.Controllers, func(c Controller) bool { return c.Elected })
	if a.healthPort() == 0 {
		if elected >= 0 && len(a.Servers)+len(a.Receivers) == 0 {
			a.note("%s: without a health_port the Pod has no probes, so a broken version replaces a working one", a.Controllers[elected].Place)
		}
		return
	}
	probe := func(path string, period, failures int32) *corev1.Probe {
		return &corev1.Probe{
			ProbeHandler:  corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromString("health")}},
			PeriodSeconds: period, TimeoutSeconds: 3, FailureThreshold: failures,
		}
	}
	c.Ports = []corev1.ContainerPort{{Name: "health", ContainerPort: int32(a.healthPort())}}
	c.StartupProbe, c.LivenessProbe, c.ReadinessProbe = probe("/healthz", 2, 150), probe("/healthz", 10, 3), probe("/readyz", 5, 3)
	if elected >= 0 {
		// A standby answers 503 on /readyz, and a rollout would wait for it for ever.
		c.ReadinessProbe.HTTPGet.Path = health.StandbyPath
	}
	// A webhook takes the readiness probe for itself, so it is the start that waits until the controllers are fit.
	// Not with a conversion: filling the caches can need one, and only a ready Pod is asked for it.
	converts := slices.ContainsFunc(a.Servers, func(server Server) bool { return convertedBy(server) != "" })
	if elected >= 0 && len(a.Servers) > 0 && !converts {
		c.StartupProbe.HTTPGet.Path = health.StandbyPath
	}
}
