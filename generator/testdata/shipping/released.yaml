apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: notes.shipping-test.test
spec:
  group: shipping-test.test
  scope: Namespaced
  names:
    kind: Note
    plural: notes
    singular: note
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              text:
                type: string
            default: {}
          status:
            type: object
            properties:
              seen:
                type: string
              conditions:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
                items:
                  type: object
                  required:
                  - status
                  - type
                  properties:
                    type:
                      type: string
                    status:
                      type: string
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                    observedGeneration:
                      type: integer
                      format: int64
                    lastTransitionTime:
                      type: string
                      format: date-time
                    reason:
                      type: string
                    message:
                      type: string
              observedGeneration:
                type: integer
                format: int64
---
apiVersion: v1
kind: Namespace
metadata:
  name: shipping-test
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: notes
  namespace: shipping-test
  labels:
    app: notes
    kite/install: shipping-test.notes
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kite:shipping-test:notes
  labels:
    app: notes
    kite/install: shipping-test.notes
rules:
- verbs:
  - create
  - patch
  apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions
  resourceNames:
  - notes.shipping-test.test
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kite:shipping-test:notes
  labels:
    app: notes
    kite/install: shipping-test.notes
subjects:
- kind: ServiceAccount
  name: notes
  namespace: shipping-test
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: kite:shipping-test:notes
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kite:shipping-test:notes
  namespace: shipping-test
  labels:
    app: notes
    kite/install: shipping-test.notes
rules:
- verbs:
  - create
  apiGroups:
  - ""
  resources:
  - events
- verbs:
  - create
  apiGroups:
  - coordination.k8s.io
  resources:
  - leases
- verbs:
  - get
  - update
  apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  resourceNames:
  - notes
- verbs:
  - get
  - list
  - watch
  apiGroups:
  - shipping-test.test
  resources:
  - notes
- verbs:
  - patch
  apiGroups:
  - shipping-test.test
  resources:
  - notes/status
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: kite:shipping-test:notes
  namespace: shipping-test
  labels:
    app: notes
    kite/install: shipping-test.notes
subjects:
- kind: ServiceAccount
  name: notes
  namespace: shipping-test
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: kite:shipping-test:notes
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: notes
  namespace: shipping-test
  labels:
    app: notes
    kite/install: shipping-test.notes
data:
  notes.star: |
    # released.yaml is what f29d82f generates for this script, with
    # --image kite -n shipping-test --watch-namespace shipping-test.

    FIELDS = ["text"]

    CRD = k8s.obj.crd("shipping-test.test", "v1", "Note", "notes", spec = {name: "string" for name in FIELDS}, status = {"seen": "string"})

    def reconcile(note):
        return {"status": {"seen": " ".join([note.spec.get(name, "") for name in FIELDS])}}

    def main():
        k8s.apply(CRD)
        k8s.control("notes.shipping-test.test", reconcile = reconcile, leader_election = True, health_port = 8081)
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: notes
  namespace: shipping-test
  labels:
    app: notes
    kite/install: shipping-test.notes
spec:
  replicas: 1
  selector:
    matchLabels:
      app: notes
      kite/install: shipping-test.notes
  template:
    metadata:
      labels:
        app: notes
        kite/install: shipping-test.notes
      annotations:
        kite/checksum: cd55984c50623d39cd58623d541db3ed4fb285487662079b42a1dd690699c189
    spec:
      volumes:
      - name: script
        configMap:
          name: notes
          items:
          - key: notes.star
            path: app/notes.star
      containers:
      - name: controller
        image: kite
        args:
        - run
        - /etc/kite/app/notes.star
        - --namespace=shipping-test
        ports:
        - name: health
          containerPort: 8081
        env:
        - name: GOMEMLIMIT
          value: 230MiB
        resources:
          limits:
            memory: 256Mi
          requests:
            cpu: 50m
            memory: 64Mi
        volumeMounts:
        - name: script
          readOnly: true
          mountPath: /etc/kite
        livenessProbe:
          httpGet:
            path: /healthz
            port: health
          timeoutSeconds: 3
          periodSeconds: 10
          failureThreshold: 3
        readinessProbe:
          httpGet:
            path: /healthz
            port: health
          timeoutSeconds: 3
          periodSeconds: 5
          failureThreshold: 3
        startupProbe:
          httpGet:
            path: /healthz
            port: health
          timeoutSeconds: 3
          periodSeconds: 2
          failureThreshold: 150
        terminationMessagePolicy: FallbackToLogsOnError
        securityContext:
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
      serviceAccountName: notes
      securityContext:
        runAsUser: 65532
        runAsGroup: 65532
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
