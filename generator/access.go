package generator

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8sruntime "k8s.io/apimachinery/pkg/runtime"
)

// Roles returns the roles and bindings by which the manifests give rules to a service account.
func Roles(account metav1.ObjectMeta, rules []Rule) []k8sruntime.Object { return roles(account, rules) }
