apiVersion: v1
kind: ServiceAccount
metadata:
  name: operator
  namespace: NAMESPACE
  labels:
    app: operator
    kite/install: NAMESPACE.operator
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kite:NAMESPACE:operator
  namespace: NAMESPACE
  labels:
    app: operator
    kite/install: NAMESPACE.operator
rules:
- verbs:
  - get
  - list
  - watch
  - create
  - patch
  - delete
  apiGroups:
  - ""
  resources:
  - configmaps
- verbs:
  - create
  apiGroups:
  - ""
  resources:
  - events
- verbs:
  - get
  - list
  - watch
  - create
  - patch
  - delete
  apiGroups:
  - ""
  resources:
  - secrets
- verbs:
  - get
  - list
  - watch
  - create
  - patch
  - delete
  apiGroups:
  - ""
  resources:
  - serviceaccounts
- verbs:
  - get
  - list
  - watch
  - create
  - patch
  - delete
  apiGroups:
  - ""
  resources:
  - services
- verbs:
  - get
  - list
  - watch
  - create
  - patch
  - delete
  apiGroups:
  - apps
  resources:
  - deployments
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
  - operator
- verbs:
  - get
  - list
  - watch
  - patch
  apiGroups:
  - release.kite.test
  resources:
  - shops
- verbs:
  - update
  apiGroups:
  - release.kite.test
  resources:
  - shops/finalizers
- verbs:
  - patch
  apiGroups:
  - release.kite.test
  resources:
  - shops/status
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: kite:NAMESPACE:operator
  namespace: NAMESPACE
  labels:
    app: operator
    kite/install: NAMESPACE.operator
subjects:
- kind: ServiceAccount
  name: operator
  namespace: NAMESPACE
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: kite:NAMESPACE:operator
