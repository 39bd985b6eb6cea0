children:
- hashed: '{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"sample-web","ownerReferences":[{"apiVersion":"release.kite.test/v1","kind":"Shop","name":"sample","uid":"f0faccdb-a54b-4b73-bb14-8e72db6bcb1b","controller":true,"blockOwnerDeletion":true}]},"spec":{"replicas":0,"template":{"spec":{"containers":[{"name":"web","image":"web:1"}]},"metadata":{"labels":{"app":"sample-web"}}},"selector":{"matchLabels":{"app":"sample-web"}}}}'
  object:
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      annotations:
        deployment.kubernetes.io/revision: "1"
        kite/hash: 11df0ad8c003c4afae186b32
        kite/parent: shops.release.kite.test/NAMESPACE/sample
      creationTimestamp: "2026-12-26T12:14:40Z"
      generation: 1
      labels:
        kite/controller: operator
      managedFields:
      - apiVersion: apps/v1
        fieldsType: FieldsV1
        fieldsV1:
          f:metadata:
            f:annotations:
              f:kite/hash: {}
              f:kite/parent: {}
            f:labels:
              f:kite/controller: {}
            f:ownerReferences:
              k:{"uid":"f0faccdb-a54b-4b73-bb14-8e72db6bcb1b"}: {}
          f:spec:
            f:replicas: {}
            f:selector: {}
            f:template:
              f:metadata:
                f:labels:
                  f:app: {}
              f:spec:
                f:containers:
                  k:{"name":"web"}:
                    .: {}
                    f:image: {}
                    f:name: {}
        manager: shopkeeper
        operation: Apply
        time: "2026-12-26T12:14:40Z"
      - apiVersion: apps/v1
        fieldsType: FieldsV1
        fieldsV1:
          f:metadata:
            f:annotations:
              f:deployment.kubernetes.io/revision: {}
          f:status:
            f:conditions:
              .: {}
              k:{"type":"Available"}:
                .: {}
                f:lastTransitionTime: {}
                f:lastUpdateTime: {}
                f:message: {}
                f:reason: {}
                f:status: {}
                f:type: {}
              k:{"type":"Progressing"}:
                .: {}
                f:lastTransitionTime: {}
                f:lastUpdateTime: {}
                f:message: {}
                f:reason: {}
                f:status: {}
                f:type: {}
            f:observedGeneration: {}
        manager: kube-controller-manager
        operation: Update
        subresource: status
        time: "2026-12-26T12:14:40Z"
      name: sample-web
      namespace: NAMESPACE
      ownerReferences:
      - apiVersion: release.kite.test/v1
        blockOwnerDeletion: true
        controller: true
        kind: Shop
        name: sample
        uid: f0faccdb-a54b-4b73-bb14-8e72db6bcb1b
      resourceVersion: "344"
      uid: 5689aa9e-e7cf-45cc-83b2-5a5841edefb6
    spec:
      progressDeadlineSeconds: 600
      replicas: 0
      revisionHistoryLimit: 10
      selector:
        matchLabels:
          app: sample-web
      strategy:
        rollingUpdate:
          maxSurge: 25%
          maxUnavailable: 25%
        type: RollingUpdate
      template:
        metadata:
          labels:
            app: sample-web
        spec:
          containers:
          - image: web:1
            imagePullPolicy: IfNotPresent
            name: web
            resources: {}
            terminationMessagePath: /dev/termination-log
            terminationMessagePolicy: File
          dnsPolicy: ClusterFirst
          restartPolicy: Always
          schedulerName: default-scheduler
          securityContext: {}
          terminationGracePeriodSeconds: 30
    status:
      conditions:
      - lastTransitionTime: "2026-12-26T12:14:40Z"
        lastUpdateTime: "2026-12-26T12:14:40Z"
        message: Deployment has minimum availability.
        reason: MinimumReplicasAvailable
        status: "True"
        type: Available
      - lastTransitionTime: "2026-12-26T12:14:40Z"
        lastUpdateTime: "2026-12-26T12:14:40Z"
        message: ReplicaSet "sample-web-6869fc6488" has successfully progressed.
        reason: NewReplicaSetAvailable
        status: "True"
        type: Progressing
      observedGeneration: 1
- hashed: '{"apiVersion":"v1","kind":"Service","metadata":{"name":"sample-web","ownerReferences":[{"apiVersion":"release.kite.test/v1","kind":"Shop","name":"sample","uid":"f0faccdb-a54b-4b73-bb14-8e72db6bcb1b","controller":true,"blockOwnerDeletion":true}]},"spec":{"clusterIP":"None","ports":[{"port":80}]}}'
  object:
    apiVersion: v1
    kind: Service
    metadata:
      annotations:
        kite/hash: f8be6212325b1683fa8fbcb7
        kite/parent: shops.release.kite.test/NAMESPACE/sample
      creationTimestamp: "2026-12-26T12:14:40Z"
      labels:
        kite/controller: operator
      managedFields:
      - apiVersion: v1
        fieldsType: FieldsV1
        fieldsV1:
          f:metadata:
            f:annotations:
              f:kite/hash: {}
              f:kite/parent: {}
            f:labels:
              f:kite/controller: {}
            f:ownerReferences:
              k:{"uid":"f0faccdb-a54b-4b73-bb14-8e72db6bcb1b"}: {}
          f:spec:
            f:clusterIP: {}
            f:ports:
              k:{"port":80,"protocol":"TCP"}:
                .: {}
                f:port: {}
        manager: shopkeeper
        operation: Apply
        time: "2026-12-26T12:14:40Z"
      name: sample-web
      namespace: NAMESPACE
      ownerReferences:
      - apiVersion: release.kite.test/v1
        blockOwnerDeletion: true
        controller: true
        kind: Shop
        name: sample
        uid: f0faccdb-a54b-4b73-bb14-8e72db6bcb1b
      resourceVersion: "343"
      uid: 508bd130-9e16-404d-ad0d-f2f22f236adf
    spec:
      clusterIP: None
      clusterIPs:
      - None
      internalTrafficPolicy: Cluster
      ipFamilies:
      - IPv4
      - IPv6
      ipFamilyPolicy: RequireDualStack
      ports:
      - port: 80
        protocol: TCP
        targetPort: 80
      sessionAffinity: None
      type: ClusterIP
    status:
      loadBalancer: {}
- hashed: '{"apiVersion":"v1","kind":"ServiceAccount","metadata":{"name":"sample-sale","ownerReferences":[{"apiVersion":"release.kite.test/v1","kind":"Shop","name":"sample","uid":"f0faccdb-a54b-4b73-bb14-8e72db6bcb1b","controller":true,"blockOwnerDeletion":true}]}}'
  object:
    apiVersion: v1
    kind: ServiceAccount
    metadata:
      annotations:
        kite/hash: 4ce97bb1596a30620c6cc904
        kite/parent: shops.release.kite.test/NAMESPACE/sample
      creationTimestamp: "2026-12-26T12:14:40Z"
      labels:
        kite/controller: operator
      managedFields:
      - apiVersion: v1
        fieldsType: FieldsV1
        fieldsV1:
          f:metadata:
            f:annotations:
              f:kite/hash: {}
              f:kite/parent: {}
            f:labels:
              f:kite/controller: {}
            f:ownerReferences:
              k:{"uid":"f0faccdb-a54b-4b73-bb14-8e72db6bcb1b"}: {}
        manager: shopkeeper
        operation: Apply
        time: "2026-12-26T12:14:40Z"
      name: sample-sale
      namespace: NAMESPACE
      ownerReferences:
      - apiVersion: release.kite.test/v1
        blockOwnerDeletion: true
        controller: true
        kind: Shop
        name: sample
        uid: f0faccdb-a54b-4b73-bb14-8e72db6bcb1b
      resourceVersion: "347"
      uid: 8282de4c-6293-46f8-9a87-f2218794d04f
- hashed: '{"apiVersion":"v1","kind":"Secret","metadata":{"name":"sample-login","ownerReferences":[{"apiVersion":"release.kite.test/v1","kind":"Shop","name":"sample","uid":"f0faccdb-a54b-4b73-bb14-8e72db6bcb1b","controller":true,"blockOwnerDeletion":true}]},"type":"Opaque","data":{"password":"T2VLbWljYmgzZTNEOXoxNg=="}}'
  object:
    apiVersion: v1
    data:
      password: T2VLbWljYmgzZTNEOXoxNg==
    kind: Secret
    metadata:
      annotations:
        kite/hash: 789182bcb336823f46d9fa44
        kite/parent: shops.release.kite.test/NAMESPACE/sample
      creationTimestamp: "2026-12-26T12:14:40Z"
      labels:
        kite/controller: operator
      managedFields:
      - apiVersion: v1
        fieldsType: FieldsV1
        fieldsV1:
          f:data:
            f:password: {}
          f:metadata:
            f:annotations:
              f:kite/hash: {}
              f:kite/parent: {}
            f:labels:
              f:kite/controller: {}
            f:ownerReferences:
              k:{"uid":"f0faccdb-a54b-4b73-bb14-8e72db6bcb1b"}: {}
          f:type: {}
        manager: shopkeeper
        operation: Apply
        time: "2026-12-26T12:14:40Z"
      name: sample-login
      namespace: NAMESPACE
      ownerReferences:
      - apiVersion: release.kite.test/v1
        blockOwnerDeletion: true
        controller: true
        kind: Shop
        name: sample
        uid: f0faccdb-a54b-4b73-bb14-8e72db6bcb1b
      resourceVersion: "345"
      uid: c738a496-0dc9-490e-9bbd-8a081698d087
    type: Opaque
- hashed: '{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"sample-orders"},"data":{"format":"1"}}'
  object:
    apiVersion: v1
    data:
      format: "1"
    kind: ConfigMap
    metadata:
      annotations:
        kite/hash: ff3e7acc2b7c6987280a52e4
        kite/parent: shops.release.kite.test/NAMESPACE/sample
      creationTimestamp: "2026-12-26T12:14:40Z"
      labels:
        kite/controller: operator
      managedFields:
      - apiVersion: v1
        fieldsType: FieldsV1
        fieldsV1:
          f:data:
            f:format: {}
          f:metadata:
            f:annotations:
              f:kite/hash: {}
              f:kite/parent: {}
            f:labels:
              f:kite/controller: {}
        manager: shopkeeper
        operation: Apply
        time: "2026-12-26T12:14:40Z"
      name: sample-orders
      namespace: NAMESPACE
      resourceVersion: "346"
      uid: 305d51f2-824f-4689-b5af-899bd09e0025
- hashed: '{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"sample-page","ownerReferences":[{"apiVersion":"release.kite.test/v1","kind":"Shop","name":"sample","uid":"f0faccdb-a54b-4b73-bb14-8e72db6bcb1b","controller":true,"blockOwnerDeletion":true}]},"data":{"theme":"light","banner":"Sale"}}'
  object:
    apiVersion: v1
    data:
      banner: Sale
      theme: light
    kind: ConfigMap
    metadata:
      annotations:
        kite/hash: cc60b038b081ada0edaabfdc
        kite/parent: shops.release.kite.test/NAMESPACE/sample
      creationTimestamp: "2026-12-26T12:14:40Z"
      labels:
        kite/controller: operator
      managedFields:
      - apiVersion: v1
        fieldsType: FieldsV1
        fieldsV1:
          f:data:
            f:banner: {}
            f:theme: {}
          f:metadata:
            f:annotations:
              f:kite/hash: {}
              f:kite/parent: {}
            f:labels:
              f:kite/controller: {}
            f:ownerReferences:
              k:{"uid":"f0faccdb-a54b-4b73-bb14-8e72db6bcb1b"}: {}
        manager: shopkeeper
        operation: Apply
        time: "2026-12-26T12:14:40Z"
      name: sample-page
      namespace: NAMESPACE
      ownerReferences:
      - apiVersion: release.kite.test/v1
        blockOwnerDeletion: true
        controller: true
        kind: Shop
        name: sample
        uid: f0faccdb-a54b-4b73-bb14-8e72db6bcb1b
      resourceVersion: "338"
      uid: 4d5c45e8-8ff5-4ab7-a631-43753daadf29
lease:
  apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    creationTimestamp: "2026-12-26T12:14:40Z"
    managedFields:
    - apiVersion: coordination.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:acquireTime: {}
          f:holderIdentity: {}
          f:leaseDurationSeconds: {}
          f:leaseTransitions: {}
          f:renewTime: {}
      manager: kite
      operation: Update
      time: "2026-12-26T12:14:41Z"
    name: operator
    namespace: NAMESPACE
    resourceVersion: "350"
    uid: 4a143cb6-eb7e-4f4a-af6d-79bba59a92e2
  spec:
    acquireTime: "2026-12-26T12:14:40.745474Z"
    holderIdentity: ""
    leaseDurationSeconds: 1
    leaseTransitions: 0
    renewTime: "2026-12-26T12:14:40.756875Z"
namespace: testcapture-gvhsod
parent:
  apiVersion: release.kite.test/v1
  kind: Shop
  metadata:
    annotations:
      kite/children.operator: configmaps.,deployments.apps,secrets.,serviceaccounts.,services.
      kite/finalizer.operator: shops.release.kite.test/finalizer
    creationTimestamp: "2026-12-26T12:14:40Z"
    finalizers:
    - shops.release.kite.test/finalizer
    generation: 1
    labels:
      managed: "true"
    managedFields:
    - apiVersion: release.kite.test/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            f:managed: {}
        f:spec:
          .: {}
          f:sale: {}
      manager: testenv
      operation: Apply
      time: "2026-12-26T12:14:40Z"
    - apiVersion: release.kite.test/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:kite/children.operator: {}
            f:kite/finalizer.operator: {}
          f:finalizers:
            .: {}
            v:"shops.release.kite.test/finalizer": {}
      manager: starkite
      operation: Update
      time: "2026-12-26T12:14:40Z"
    - apiVersion: release.kite.test/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:conditions: {}
          f:theme: {}
      manager: starkite
      operation: Update
      subresource: status
      time: "2026-12-26T12:14:40Z"
    name: sample
    namespace: NAMESPACE
    resourceVersion: "349"
    uid: f0faccdb-a54b-4b73-bb14-8e72db6bcb1b
  spec:
    sale: true
  status:
    conditions:
    - lastTransitionTime: "2026-12-26T12:14:40Z"
      reason: Themed
      status: "True"
      type: Open
    - lastTransitionTime: "2026-12-26T12:14:40Z"
      message: all children are ready
      observedGeneration: 1
      reason: Reconciled
      status: "True"
      type: Ready
    theme: light
