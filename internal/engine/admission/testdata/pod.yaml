# A Deployment's Pod with a sidecar, with the API server's defaults filled in.
apiVersion: v1
kind: Pod
metadata:
  generateName: web-6d4cf56db6-
  namespace: shop
  labels: {app: web, pod-template-hash: 6d4cf56db6, app.kubernetes.io/part-of: shop, app.kubernetes.io/version: 1.4.2}
  annotations: {prometheus.io/port: "9090", prometheus.io/scrape: "true"}
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: web-6d4cf56db6, uid: 7c1f0a52-3f1e-4b7a-9d55-0e6a1b2c3d4e, controller: true, blockOwnerDeletion: true}
spec:
  containers:
  - &container
    name: app
    image: example.com/shop/web:1.4.2
    args: [--listen=:8080, --metrics=:9090]
    ports: [{name: http, containerPort: 8080, protocol: TCP}, {name: metrics, containerPort: 9090, protocol: TCP}]
    env:
    - {name: LOG_LEVEL, value: info}
    - {name: POD_NAME, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}}
    - {name: DATABASE_URL, valueFrom: {secretKeyRef: {name: database, key: url}}}
    resources: {limits: {memory: 512Mi}, requests: {cpu: 250m, memory: 256Mi}}
    volumeMounts:
    - {name: config, mountPath: /etc/web, readOnly: true}
    - {name: kube-api-access-x7k2p, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
    readinessProbe: {httpGet: {path: /ready, port: http, scheme: HTTP}, timeoutSeconds: 1, periodSeconds: 10, successThreshold: 1, failureThreshold: 3}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    imagePullPolicy: IfNotPresent
    securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
  - {<<: *container, name: proxy, image: "example.com/shop/proxy:2.0.1"}
  volumes:
  - {name: config, configMap: {name: web, defaultMode: 420}}
  - name: kube-api-access-x7k2p
    projected:
      defaultMode: 420
      sources:
      - serviceAccountToken: {expirationSeconds: 3607, path: token}
      - configMap: {name: kube-root-ca.crt, items: [{key: ca.crt, path: ca.crt}]}
      - downwardAPI: {items: [{path: namespace, fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}}]}
  restartPolicy: Always
  terminationGracePeriodSeconds: 30
  dnsPolicy: ClusterFirst
  serviceAccountName: web
  securityContext: {runAsNonRoot: true}
  schedulerName: default-scheduler
  tolerations:
  - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
  - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
  priority: 0
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
status: {}
