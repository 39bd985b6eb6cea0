package schema

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// goTypes converts the Go types of Kubernetes, each once.
type goTypes map[reflect.Type]*Type

// ownEncodings are the types whose JSON is not that of their Go fields.
var ownEncodings = map[reflect.Type]Form{
	reflect.TypeFor[resource.Quantity]():  Quantity,
	reflect.TypeFor[intstr.IntOrString](): IntOrString,
	reflect.TypeFor[metav1.Time]():        String,
	reflect.TypeFor[metav1.MicroTime]():   String,
	reflect.TypeFor[metav1.Duration]():    String,
	reflect.TypeFor[[]byte]():             String,
}

func (g goTypes) convert(from reflect.Type) *Type {
	if from.Kind() == reflect.Pointer {
		from = from.Elem()
	}
	if t := g[from]; t != nil {
		return t
	}
	t := &Type{Form: formOf(from)}
	g[from] = t
	switch t.Form {
	case List, Map:
		t.Elem = g.convert(from.Elem())
	case String:
		t.Choices = choices[from.Name()]
	case Object:
		t.Name, t.doc = from.Name(), description{goType: goName(from)}
		g.addFields(t, from)
	}
	return t
}

func goName(t reflect.Type) string { return t.PkgPath() + "." + t.Name() }

func formOf(t reflect.Type) Form {
	if form, special := ownEncodings[t]; special {
		return form
	}
	switch t.Kind() {
	case reflect.Struct:
		if reflect.PointerTo(t).Implements(reflect.TypeFor[json.Marshaler]()) {
			return Any
		}
		return Object
	case reflect.Slice:
		return List
	case reflect.Map:
		return Map
	case reflect.String:
		return String
	case reflect.Bool:
		return Boolean
	case reflect.Int32, reflect.Int64:
		return Integer
	}
	return Any
}

func (g goTypes) addFields(t *Type, from reflect.Type) {
	for i := range from.NumField() {
		field := from.Field(i)
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case name == "" && field.Anonymous:
			g.addFields(t, field.Type)
		case name != "" && name != "-":
			t.Fields = append(t.Fields, &Field{
				Name: name, Type: g.convert(field.Type), doc: description{goType: goName(from), field: name},
				Optional: mayBeLeftOut(field.Type, options) && !slices.Contains(alwaysSet[from.Name()], name),
				MergeKey: field.Tag.Get("patchMergeKey"),
			})
		}
	}
}

// mayBeLeftOut follows encoding/json, which writes a struct even when it is empty. An empty time is null.
func mayBeLeftOut(t reflect.Type, options string) bool {
	return strings.Contains(options, "omit") && (t.Kind() != reflect.Struct || ownEncodings[t] == String)
}

// alwaysSet lists, by type, the fields that are optional in a manifest and yet are in every stored
// object, since the server fills them in or demands them. Scripts always see labels and annotations.
var alwaysSet = map[string][]string{
	"TypeMeta":                    {"apiVersion", "kind"},
	"ObjectMeta":                  {"name", "namespace", "uid", "resourceVersion", "generation", "creationTimestamp", "labels", "annotations"},
	"DeploymentSpec":              {"replicas", "revisionHistoryLimit", "progressDeadlineSeconds"},
	"DeploymentStrategy":          {"type"},
	"StatefulSetSpec":             {"replicas", "revisionHistoryLimit", "podManagementPolicy"},
	"ReplicaSetSpec":              {"replicas"},
	"ReplicationControllerSpec":   {"replicas", "selector", "template"},
	"DaemonSetSpec":               {"revisionHistoryLimit"},
	"JobSpec":                     {"parallelism", "backoffLimit", "completionMode", "suspend", "selector"},
	"CronJobSpec":                 {"concurrencyPolicy", "suspend", "successfulJobsHistoryLimit", "failedJobsHistoryLimit"},
	"HorizontalPodAutoscalerSpec": {"minReplicas", "metrics"},
	"PodSpec":                     {"restartPolicy", "dnsPolicy", "schedulerName", "securityContext", "terminationGracePeriodSeconds"},
	"PodStatus":                   {"phase", "qosClass"},
	"Container":                   {"image", "imagePullPolicy", "terminationMessagePath", "terminationMessagePolicy"},
	"ContainerPort":               {"protocol"},
	"Probe":                       {"timeoutSeconds", "periodSeconds", "successThreshold", "failureThreshold"},
	"ServiceSpec":                 {"type", "sessionAffinity"},
	"ServicePort":                 {"protocol"},
	"UserInfo":                    {"username", "groups"},
	"Secret":                      {"type"},
	"NamespaceStatus":             {"phase"},
	"PersistentVolumeSpec":        {"accessModes", "capacity", "persistentVolumeReclaimPolicy", "volumeMode"},
	"PersistentVolumeStatus":      {"phase"},
	"PersistentVolumeClaimSpec":   {"accessModes", "volumeMode"},
	"PersistentVolumeClaimStatus": {"phase"},
}

// choices lists the values of the string types that scripts often test. Reflection cannot find a type's constants.
var choices = map[string][]string{
	"ConditionStatus":            {"True", "False", "Unknown"},
	"NamespacePhase":             {"Active", "Terminating"},
	"PersistentVolumeClaimPhase": {"Pending", "Bound", "Lost"},
	"PersistentVolumePhase":      {"Pending", "Available", "Bound", "Released", "Failed"},
	"PodPhase":                   {"Pending", "Running", "Succeeded", "Failed", "Unknown"},
	"PodQOSClass":                {"Guaranteed", "Burstable", "BestEffort"},
	"Protocol":                   {"TCP", "UDP", "SCTP"},
	"PullPolicy":                 {"Always", "Never", "IfNotPresent"},
	"RestartPolicy":              {"Always", "OnFailure", "Never"},
	"ServiceType":                {"ClusterIP", "NodePort", "LoadBalancer", "ExternalName"},
	"TaintEffect":                {"NoSchedule", "PreferNoSchedule", "NoExecute"},
}
