package k8sobj

import (
	"strings"

	"go.starlark.net/starlark"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
)

type (
	values = starlark.StringDict
	str    = starlark.String
)

func resources() []*constructor {
	words, number := strings.Fields, starlark.MakeInt
	core, apps, batch := corev1.SchemeGroupVersion, appsv1.SchemeGroupVersion, batchv1.SchemeGroupVersion
	networking, rbac := networkingv1.SchemeGroupVersion, rbacv1.SchemeGroupVersion
	devices, admission := resourcev1.SchemeGroupVersion, admissionv1.SchemeGroupVersion
	const request = ">spec.devices.requests." + firstItem
	return []*constructor{
		{names: words("pod"), shape: shapeFor[corev1.Pod](), version: core, shorthands: podShorthands,
			required: words("containers"), defaults: values{"restart_policy": str("Always")}},
		{names: words("deployment"), shape: shapeFor[appsv1.Deployment](), version: apps,
			pod: "spec.template", shorthands: podShorthands, derive: deriveWorkload,
			aliases: words("revision_history>spec.revisionHistoryLimit")},
		{names: words("stateful_set"), shape: shapeFor[appsv1.StatefulSet](), version: apps,
			pod: "spec.template", shorthands: podShorthands, derive: deriveWorkload},
		{names: words("daemon_set"), shape: shapeFor[appsv1.DaemonSet](), version: apps,
			pod: "spec.template", shorthands: podShorthands, derive: deriveWorkload},
		{names: words("job"), shape: shapeFor[batchv1.Job](), version: batch,
			pod: "spec.template", shorthands: podShorthands, derive: deriveJob,
			aliases: words("active_deadline>spec.activeDeadlineSeconds ttl_after_finished>spec.ttlSecondsAfterFinished")},
		{names: words("cron_job"), shape: shapeFor[batchv1.CronJob](), version: batch,
			pod: "spec.jobTemplate.spec.template", shorthands: podShorthands, derive: deriveJob,
			aliases:  words("history_limit>spec.successfulJobsHistoryLimit failed_history>spec.failedJobsHistoryLimit"),
			required: words("schedule"), defaults: values{"concurrency_policy": str("Allow")}},
		{names: words("service"), shape: shapeFor[corev1.Service](), version: core,
			defaults: values{"type": str("ClusterIP")}, derive: deriveService},
		{names: words("ingress"), shape: shapeFor[networkingv1.Ingress](), version: networking},
		{names: words("network_policy"), shape: shapeFor[networkingv1.NetworkPolicy](), version: networking},
		{names: words("config_map"), shape: shapeFor[corev1.ConfigMap](), version: core},
		{names: words("secret"), shape: shapeFor[corev1.Secret](), version: core, defaults: values{"type": str("Opaque")}},
		{names: words("namespace"), shape: shapeFor[corev1.Namespace](), version: core, clusterScoped: true},
		{names: words("service_account"), shape: shapeFor[corev1.ServiceAccount](), version: core},
		{names: words("persistent_volume_claim"), shape: shapeFor[corev1.PersistentVolumeClaim](), version: core,
			aliases: words("storage>spec.resources.requests.storage storage_class>spec.storageClassName")},
		{names: words("persistent_volume"), shape: shapeFor[corev1.PersistentVolume](), version: core, clusterScoped: true,
			aliases:  words("storage>spec.capacity.storage storage_class>spec.storageClassName reclaim_policy>spec.persistentVolumeReclaimPolicy"),
			defaults: values{"reclaim_policy": str("Retain")}, shorthands: map[string]shorthand{"host_path": wrapped(formString, "path")}},
		{names: words("storage_class"), shape: shapeFor[storagev1.StorageClass](), version: storagev1.SchemeGroupVersion, clusterScoped: true,
			required: words("provisioner"), defaults: values{"reclaim_policy": str("Delete")}},
		{names: words("horizontal_pod_autoscaler hpa"), shape: shapeFor[autoscalingv2.HorizontalPodAutoscaler](), version: autoscalingv2.SchemeGroupVersion,
			required: words("scale_target_ref max_replicas"), defaults: values{"min_replicas": number(1)}},
		{names: words("role"), shape: shapeFor[rbacv1.Role](), version: rbac},
		{names: words("cluster_role"), shape: shapeFor[rbacv1.ClusterRole](), version: rbac, clusterScoped: true},
		{names: words("role_binding"), shape: shapeFor[rbacv1.RoleBinding](), version: rbac, required: words("role_ref")},
		{names: words("cluster_role_binding"), shape: shapeFor[rbacv1.ClusterRoleBinding](), version: rbac, clusterScoped: true,
			required: words("role_ref")},
		{names: words("pod_disruption_budget pdb"), shape: shapeFor[policyv1.PodDisruptionBudget](), version: policyv1.SchemeGroupVersion},
		{names: words("resource_quota quota"), shape: shapeFor[corev1.ResourceQuota](), version: core},
		{names: words("limit_range"), shape: shapeFor[corev1.LimitRange](), version: core},
		{names: words("priority_class pc"), shape: shapeFor[schedulingv1.PriorityClass](), version: schedulingv1.SchemeGroupVersion, clusterScoped: true,
			required: words("value")},

		{names: words("device_class"), shape: shapeFor[resourcev1.DeviceClass](), version: devices, clusterScoped: true},
		{names: words("resource_claim"), shape: shapeFor[resourcev1.ResourceClaim](), version: devices, derive: deriveClaim,
			aliases: []string{
				"request_name" + request + ".name", "device_class" + request + ".exactly.deviceClassName",
				"count" + request + ".exactly.count", "allocation_mode" + request + ".exactly.allocationMode",
				"selectors" + request + ".exactly.selectors", "device_tolerations" + request + ".exactly.tolerations",
			}},
		{names: words("resource_claim_template"), shape: shapeFor[resourcev1.ResourceClaimTemplate](), version: devices,
			aliases: words("spec>spec.spec claim_metadata>spec.metadata"), shorthands: map[string]shorthand{"spec": claimSpec}},
		{names: words("resource_slice"), shape: shapeFor[resourcev1.ResourceSlice](), version: devices, clusterScoped: true},

		{names: words("validating_admission_policy vap"), shape: shapeFor[admissionv1.ValidatingAdmissionPolicy](), version: admission, clusterScoped: true,
			defaults: values{"failure_policy": str("Fail")}},
		{names: words("mutating_admission_policy map"), shape: shapeFor[admissionv1.MutatingAdmissionPolicy](), version: admission, clusterScoped: true,
			defaults: values{"failure_policy": str("Fail"), "reinvocation_policy": str("Never")}},
		{names: words("validating_admission_policy_binding vap_binding"), shape: shapeFor[admissionv1.ValidatingAdmissionPolicyBinding](), version: admission, clusterScoped: true,
			required: words("policy_name"), defaults: values{"validation_actions": starlark.Tuple{str("Deny")}}},
		{names: words("mutating_admission_policy_binding map_binding"), shape: shapeFor[admissionv1.MutatingAdmissionPolicyBinding](), version: admission, clusterScoped: true,
			required: words("policy_name")},
		{names: words("validating_webhook_config"), shape: shapeFor[admissionv1.ValidatingWebhookConfiguration](), version: admission, clusterScoped: true},
		{names: words("mutating_webhook_config"), shape: shapeFor[admissionv1.MutatingWebhookConfiguration](), version: admission, clusterScoped: true},
	}
}

func parts() []*constructor {
	words, number := strings.Fields, starlark.MakeInt
	claim := reference("PersistentVolumeClaim", "claimName")
	return []*constructor{
		{names: words("container"), shape: shapeFor[corev1.Container](), required: words("name image"), aliases: words("claims>resources.claims")},
		{names: words("container_port"), shape: shapeFor[corev1.ContainerPort](), required: words("container_port"), defaults: values{"protocol": str("TCP")}},
		{names: words("service_port"), shape: shapeFor[corev1.ServicePort](), required: words("port"), defaults: values{"protocol": str("TCP")}},
		{names: words("env_var"), shape: shapeFor[corev1.EnvVar](), required: words("name")},
		{names: words("env_from"), shape: shapeFor[corev1.EnvFromSource](),
			shorthands: map[string]shorthand{"config_map_ref": reference("ConfigMap", "name"), "secret_ref": reference("Secret", "name")}},
		{names: words("resource_requirements"), shape: shapeFor[corev1.ResourceRequirements]()},
		{names: words("probe"), shape: shapeFor[corev1.Probe](),
			defaults: values{"period_seconds": number(10), "timeout_seconds": number(1), "success_threshold": number(1), "failure_threshold": number(3)}},
		{names: words("volume"), shape: shapeFor[corev1.Volume](), required: words("name"),
			aliases: words("pvc>persistentVolumeClaim claim_name>persistentVolumeClaim.claimName"),
			shorthands: map[string]shorthand{
				"config_map": reference("ConfigMap", "name"), "secret": reference("Secret", "secretName"),
				"pvc": claim, "persistent_volume_claim": claim,
				"empty_dir": emptyDir, "ephemeral": ephemeral, "host_path": wrapped(formString, "path"),
			}},
		{names: words("volume_mount"), shape: shapeFor[corev1.VolumeMount](), required: words("name mount_path")},
		{names: words("pod_spec"), shape: shapeFor[corev1.PodSpec](), shorthands: podShorthands,
			required: words("containers"), defaults: values{"restart_policy": str("Always")}},
		{names: words("pod_template"), shape: shapeFor[corev1.PodTemplateSpec](), shorthands: podShorthands, required: words("containers")},
		{names: words("ingress_rule"), shape: shapeFor[networkingv1.IngressRule](), aliases: words("paths>http"),
			shorthands: map[string]shorthand{"paths": wrapped(formList, "paths")}},
		{names: words("ingress_path"), shape: shapeFor[networkingv1.HTTPIngressPath](), required: words("path backend"), defaults: values{"path_type": str("Prefix")}},
		{names: words("toleration"), shape: shapeFor[corev1.Toleration](), defaults: values{"operator": str("Equal")}},
		{names: words("affinity"), shape: shapeFor[corev1.Affinity]()},
		{names: words("policy_rule"), shape: shapeFor[rbacv1.PolicyRule](), required: words("api_groups|non_resource_urls resources|non_resource_urls verbs")},
		{names: words("subject"), shape: shapeFor[rbacv1.Subject](), required: words("kind name")},
		{names: words("security_context"), shape: shapeFor[corev1.SecurityContext](), also: shapeFor[corev1.PodSecurityContext](),
			aliases: words("read_only_root>readOnlyRootFilesystem apparmor_profile>appArmorProfile")},
		{names: words("role_ref"), shape: shapeFor[rbacv1.RoleRef](), required: words("name"), told: words("base kind name"),
			defaults: values{"kind": str("Role"), "api_group": str(rbacv1.GroupName)}},
		{names: words("limit_range_item"), shape: shapeFor[corev1.LimitRangeItem](), required: words("type")},
	}
}
