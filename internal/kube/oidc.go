package kube

// As in kubectl, a kubeconfig's user can have "auth-provider: oidc".
import _ "k8s.io/client-go/plugin/pkg/client/auth/oidc"
