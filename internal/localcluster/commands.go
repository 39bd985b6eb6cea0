package localcluster

import "strconv"

// The command lines of the control plane. Each runs in the cluster's folder.

func etcdCommand(binary string, clientPort, peerPort int) []string {
	client, peer := "https://"+loopback(clientPort), "https://"+loopback(peerPort)
	return []string{
		binary, "--data-dir=etcd", "--log-level=warn",
		"--listen-client-urls=" + client, "--advertise-client-urls=" + client,
		"--listen-peer-urls=" + peer, "--initial-advertise-peer-urls=" + peer, "--initial-cluster=default=" + peer,
		"--cert-file=etcd.crt", "--key-file=etcd.key", "--trusted-ca-file=etcd.crt", "--client-cert-auth",
		"--peer-cert-file=etcd.crt", "--peer-key-file=etcd.key", "--peer-trusted-ca-file=etcd.crt", "--peer-client-cert-auth",
		// The data never outlives the process.
		"--unsafe-no-fsync",
		// The default of 2 GiB holds fewer Pods than Kubernetes supports.
		"--quota-backend-bytes=8589934592",
	}
}

func apiServerCommand(binary string, port, etcdPort int, options Options) []string {
	command := []string{
		binary, "--bind-address=127.0.0.1", "--secure-port=" + strconv.Itoa(port),
		// A loopback address may be advertised only if it is not published as an endpoint.
		"--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
		"--etcd-servers=https://" + loopback(etcdPort), "--etcd-cafile=etcd.crt", "--etcd-certfile=etcd.crt", "--etcd-keyfile=etcd.key",
		"--tls-cert-file=apiserver.crt", "--tls-private-key-file=apiserver.key", "--client-ca-file=ca.crt",
		"--anonymous-auth=false", "--authorization-mode=RBAC",
		"--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
		// Only the node lifecycle controller, which is off, would lift this plugin's taint from new nodes.
		"--disable-admission-plugins=TaintNodesByCondition",
		"--service-account-issuer=https://kubernetes.default.svc.cluster.local",
		"--service-account-key-file=tokens.key", "--service-account-signing-key-file=tokens.key",
		"--service-cluster-ip-range=10.96.0.0/16", "--allow-privileged", "--profiling=false",
	}
	for _, gate := range options.FeatureGates {
		command = append(command, "--feature-gates="+gate+"=true")
	}
	if options.Audit {
		// Readers keep offsets into the log, so it must never rotate.
		command = append(command, "--audit-policy-file="+auditPolicyFile, "--audit-log-path="+auditLogFile, "--audit-log-maxsize=1000000")
	}
	return command
}

const (
	auditLogFile    = "audit.log"
	auditPolicyFile = "audit-policy.yaml"
	// A request is logged when it completes; a watch also when it starts. A delete
	// is logged with its body, since that is where it asks for a dry run.
	auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
- level: None
  users: ["system:apiserver", "` + controllerManagerUser + `", "` + simulatorUser + `"]
- level: Request
  verbs: [delete, deletecollection]
- level: Metadata
`
)

func controllerManagerCommand(binary string) []string {
	return []string{
		binary, "--kubeconfig=controller-manager.kubeconfig", "--secure-port=0", "--leader-elect=false",
		"--service-account-private-key-file=tokens.key", "--root-ca-file=ca.crt",
		"--kube-api-qps=1000", "--kube-api-burst=2000",
		// No kubelet reports in, so these would evict or delete every Pod.
		"--controllers=*,-node-lifecycle-controller,-taint-eviction-controller,-pod-garbage-collector-controller",
		// The default is a system folder, which the controller manager would try to create.
		"--flex-volume-plugin-dir=volume-plugins",
	}
}
