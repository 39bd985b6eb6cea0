package main

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var siteVersion = schema.GroupVersion{Group: "bench.kite.test", Version: "v1"}

func addSites(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(siteVersion, new(Site), new(SiteList))
	metav1.AddToGroupVersion(scheme, siteVersion)
	return nil
}

// A Site asks for a Deployment and a Service.
type Site struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		Image    string `json:"image"`
		Replicas int32  `json:"replicas"`
	} `json:"spec"`
	Status struct {
		URL        string             `json:"url,omitempty"`
		Conditions []metav1.Condition `json:"conditions,omitempty"`
	} `json:"status"`
}

func (s *Site) clone() *Site {
	clone := *s
	clone.ObjectMeta, clone.Status.Conditions = *s.DeepCopy(), slices.Clone(s.Status.Conditions)
	return &clone
}

// DeepCopyObject implements runtime.Object.
func (s *Site) DeepCopyObject() runtime.Object { return s.clone() }

// A SiteList is the server's list of Sites.
type SiteList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`

	Items []Site `json:"items"`
}

// DeepCopyObject implements runtime.Object.
func (l *SiteList) DeepCopyObject() runtime.Object {
	clone := &SiteList{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy(), Items: make([]Site, len(l.Items))}
	for i := range l.Items {
		clone.Items[i] = *l.Items[i].clone()
	}
	return clone
}
