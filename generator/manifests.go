package generator

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8sruntime "k8s.io/apimachinery/pkg/runtime"

	"kite/internal/base/input"
	"kite/internal/engine/control"
	"kite/internal/kube/rawjson"
)

// An Install says how to deploy a script.
type Install struct {
	// Name is that of the objects; by default it is the analysis's.
	Name     string
	Image    string
	Replicas int32
	// Memory is the container's limit.
	Memory resource.Quantity
	// Flags are further flags of kite run, such as those for permissions.
	Flags []string
	// NoNamespace leaves the Namespace to someone else.
	NoNamespace bool
}

// Manifests are the objects that run a script.
type Manifests struct {
	// Meta has the name, namespace and labels for an object of the installation.
	Meta metav1.ObjectMeta
	// CRDs holds JSON.
	CRDs []string
	// Base holds the objects that the Deployment needs.
	Base       []k8sruntime.Object
	Deployment *appsv1.Deployment
	// More is for the caller's objects, which follow the Deployment.
	More []k8sruntime.Object

	analysis *Analysis
}

// InstallLabel marks the objects of one installation, other than CRDs and the Namespace.
const InstallLabel = "kite/install"

// NewManifests returns the objects for an analysed script.
func NewManifests(a *Analysis, install Install) (*Manifests, error) {
	name, namespace := cmp.Or(install.Name, a.Name), a.options.Namespace
	m := &Manifests{analysis: a, CRDs: a.CRDs, Meta: metav1.ObjectMeta{Name: name, Namespace: namespace, Labels: map[string]string{
		"app": name, InstallLabel: installID(namespace, name),
	}}}
	if !install.NoNamespace && namespace != metav1.NamespaceDefault && !strings.HasPrefix(namespace, "kube-") {
		m.Base = append(m.Base, &corev1.Namespace{TypeMeta: typeOf("v1", "Namespace"), ObjectMeta: metav1.ObjectMeta{Name: namespace}})
	}
	if name == "default" {
		a.note("every Pod that names no ServiceAccount runs as default, and so gets the script's rights; choose another --name")
	}
	m.Base = append(m.Base, &corev1.ServiceAccount{TypeMeta: typeOf("v1", "ServiceAccount"), ObjectMeta: m.Meta})
	m.Base = append(append(m.Base, Roles(m.Meta, a.Rules)...), configMap(m.Meta, a.Bundle))
	if install.Replicas > 1 {
		m.Base = append(m.Base, disruptionBudget(m.Meta))
	}
	var err error
	if m.Deployment, err = deployment(m.Meta, a, install); err != nil {
		return m, err
	}
	return m, m.serveReceivers()
}

// installID fits a label, and is unique in the cluster.
func installID(namespace, name string) string {
	if id := namespace + "." + name; len(id) <= 63 {
		return id
	}
	return control.NameFrom(namespace + "." + name)
}

func typeOf(apiVersion, kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: apiVersion, Kind: kind}
}

// Roles returns a role and its binding for each namespace of the rules. Their name
// includes the installation's namespace, so that two installations share none.
func Roles(account metav1.ObjectMeta, rules []Rule) (all []k8sruntime.Object) {
	version := rbacv1.SchemeGroupVersion.String()
	subjects := []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: account.Name, Namespace: account.Namespace}}
	for len(rules) > 0 {
		meta := metav1.ObjectMeta{Name: "kite:" + account.Namespace + ":" + account.Name, Namespace: rules[0].Namespace, Labels: account.Labels}
		var policy []rbacv1.PolicyRule
		for ; len(rules) > 0 && rules[0].Namespace == meta.Namespace; rules = rules[1:] {
			policy = append(policy, rules[0].PolicyRule)
		}
		ref := func(kind string) rbacv1.RoleRef {
			return rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: meta.Name}
		}
		if meta.Namespace == "" {
			all = append(all,
				&rbacv1.ClusterRole{TypeMeta: typeOf(version, "ClusterRole"), ObjectMeta: meta, Rules: policy},
				&rbacv1.ClusterRoleBinding{TypeMeta: typeOf(version, "ClusterRoleBinding"), ObjectMeta: meta, RoleRef: ref("ClusterRole"), Subjects: subjects})
		} else {
			all = append(all,
				&rbacv1.Role{TypeMeta: typeOf(version, "Role"), ObjectMeta: meta, Rules: policy},
				&rbacv1.RoleBinding{TypeMeta: typeOf(version, "RoleBinding"), ObjectMeta: meta, RoleRef: ref("Role"), Subjects: subjects})
		}
	}
	return all
}

func configMap(meta metav1.ObjectMeta, bundle *Bundle) *corev1.ConfigMap {
	m := &corev1.ConfigMap{TypeMeta: typeOf("v1", "ConfigMap"), ObjectMeta: meta, Data: map[string]string{}, BinaryData: map[string][]byte{}}
	for _, file := range bundle.Files {
		if utf8.ValidString(file.Content) {
			m.Data[file.key()] = file.Content
		} else {
			m.BinaryData[file.key()] = []byte(file.Content)
		}
	}
	return m
}

// annotationLimit bounds the copy of an object that kubectl apply keeps on it.
const annotationLimit = 256<<10 - 1024

// objects returns the JSON of everything, in an order that kubectl applies in one pass. Every format is made from it.
func (m *Manifests) objects() ([]string, error) {
	texts := slices.Clone(m.CRDs)
	for _, obj := range slices.Concat(m.Base, []k8sruntime.Object{m.Deployment}, m.More) {
		text, err := json.Marshal(obj)
		if err != nil {
			return nil, err
		}
		texts = append(texts, tidy(string(text)))
	}
	return texts, nil
}

// YAML returns the stream, and advice on applying it.
func (m *Manifests) YAML() (stream string, notes []string, _ error) {
	objects, err := m.objects()
	if err != nil {
		return "", nil, err
	}
	documents := make([]string, len(objects))
	for i, object := range objects {
		if documents[i], err = input.YAML(object); err != nil {
			return "", nil, err
		}
	}
	return strings.Join(documents, "---\n"), sizeNotes(objects), nil
}

func sizeNotes(objects []string) (notes []string) {
	for _, object := range objects {
		if len(object) > annotationLimit {
			kind, name := gjson.Get(object, "kind").Str, gjson.Get(object, "metadata.name").Str
			notes = append(notes, fmt.Sprintf("%s %s is too large for a plain kubectl apply; add --server-side", kind, name))
		}
	}
	return notes
}

// tidy puts apiVersion first, and drops what Go's types leave behind.
func tidy(text string) string {
	text = rawjson.Delete(text, "status")
	if gjson.Get(text, "spec").Raw == "{}" {
		text = rawjson.Delete(text, "spec")
	}
	return `{"apiVersion":` + gjson.Get(text, "apiVersion").Raw + "," + rawjson.Delete(text, "apiVersion")[1:]
}
