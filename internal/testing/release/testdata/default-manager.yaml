children:
- hashed: '{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"sample-orders"},"data":{"format":"1"}}'
  object:
    apiVersion: v1
    data:
      format: "1"
    kind: ConfigMap
    metadata:
      annotations:
        kite/hash: e183eca6f7a5580b8d9f19d1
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
        manager: starkite
        operation: Apply
        time: "2026-12-26T12:14:40Z"
      name: sample-orders
      namespace: NAMESPACE
      resourceVersion: "320"
      uid: d189a8c3-995f-4560-b508-2fa4ac2577ed
- hashed: '{"apiVersion":"v1","kind":"Secret","metadata":{"name":"sample-login","ownerReferences":[{"apiVersion":"release.kite.test/v1","kind":"Shop","name":"sample","uid":"7652d781-1ea9-4c19-a042-5e8fbdf66c4d","controller":true,"blockOwnerDeletion":true}]},"type":"Opaque","data":{"password":"WGYxaHQ3VlFycDBKMWNhWQ=="}}'
  object:
    apiVersion: v1
    data:
      password: WGYxaHQ3VlFycDBKMWNhWQ==
    kind: Secret
    metadata:
      annotations:
        kite/hash: ac366332010688529ed2944f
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
              k:{"uid":"7652d781-1ea9-4c19-a042-5e8fbdf66c4d"}: {}
          f:type: {}
        manager: starkite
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
        uid: 7652d781-1ea9-4c19-a042-5e8fbdf66c4d
      resourceVersion: "318"
      uid: 11e71fca-9cde-4e87-b0c8-f27bd3ef1443
    type: Opaque
- hashed: '{"apiVersion":"v1","kind":"Service","metadata":{"name":"sample-web","ownerReferences":[{"apiVersion":"release.kite.test/v1","kind":"Shop","name":"sample","uid":"7652d781-1ea9-4c19-a042-5e8fbdf66c4d","controller":true,"blockOwnerDeletion":true}]},"spec":{"clusterIP":"None","ports":[{"port":80}]}}'
  object:
    apiVersion: v1
    kind: Service
    metadata:
      annotations:
        kite/hash: 6fc20c5c4148b5c3f76fa5c1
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
              k:{"uid":"7652d781-1ea9-4c19-a042-5e8fbdf66c4d"}: {}
          f:spec:
            f:clusterIP: {}
            f:ports:
              k:{"port":80,"protocol":"TCP"}:
                .: {}
                f:port: {}
        manager: starkite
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
        uid: 7652d781-1ea9-4c19-a042-5e8fbdf66c4d
      resourceVersion: "314"
      uid: 4a3c6c0b-40f3-4a0e-8fe3-a9e48691683f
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
- hashed: '{"apiVersion":"v1","kind":"ServiceAccount","metadata":{"name":"sample-sale","ownerReferences":[{"apiVersion":"release.kite.test/v1","kind":"Shop","name":"sample","uid":"7652d781-1ea9-4c19-a042-5e8fbdf66c4d","controller":true,"blockOwnerDeletion":true}]}}'
  object:
    apiVersion: v1
    kind: ServiceAccount
    metadata:
      annotations:
        kite/hash: b58d04dcf228db001297c80b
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
              k:{"uid":"7652d781-1ea9-4c19-a042-5e8fbdf66c4d"}: {}
        manager: starkite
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
        uid: 7652d781-1ea9-4c19-a042-5e8fbdf66c4d
      resourceVersion: "321"
      uid: 08b6ff4d-ddfd-4559-bdc4-199e6d90f868
- hashed: '{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"sample-page","ownerReferences":[{"apiVersion":"release.kite.test/v1","kind":"Shop","name":"sample","uid":"7652d781-1ea9-4c19-a042-5e8fbdf66c4d","controller":true,"blockOwnerDeletion":true}]},"data":{"theme":"light","banner":"Sale"}}'
  object:
    apiVersion: v1
    data:
      banner: Sale
      theme: light
    kind: ConfigMap
    metadata:
      annotations:
        kite/hash: d4bc7607286334290e138b12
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
              k:{"uid":"7652d781-1ea9-4c19-a042-5e8fbdf66c4d"}: {}
        manager: starkite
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
        uid: 7652d781-1ea9-4c19-a042-5e8fbdf66c4d
      resourceVersion: "312"
      uid: 687844df-2544-46c5-b03d-dd6577cd2411
- hashed: '{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"sample-web","ownerReferences":[{"apiVersion":"release.kite.test/v1","kind":"Shop","name":"sample","uid":"7652d781-1ea9-4c19-a042-5e8fbdf66c4d","controller":true,"blockOwnerDeletion":true}]},"spec":{"replicas":0,"template":{"spec":{"containers":[{"name":"web","image":"web:1"}]},"metadata":{"labels":{"app":"sample-web"}}},"selector":{"matchLabels":{"app":"sample-web"}}}}'
  object:
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      annotations:
        deployment.kubernetes.io/revision: "1"
        kite/hash: fa64099f24088b9929fea883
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
              k:{"uid":"7652d781-1ea9-4c19-a042-5e8fbdf66c4d"}: {}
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
        manager: starkite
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
        uid: 7652d781-1ea9-4c19-a042-5e8fbdf66c4d
      resourceVersion: "319"
      uid: 0a45c436-d0b5-412c-8bba-0ca9462b12e7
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
      time: "2026-12-26T12:14:40Z"
    name: operator
    namespace: NAMESPACE
    resourceVersion: "324"
    uid: 53d1af6f-859c-4b88-88c3-2aa2e829d5f1
  spec:
    acquireTime: "2026-12-26T12:14:40.333852Z"
    holderIdentity: ""
    leaseDurationSeconds: 1
    leaseTransitions: 0
    renewTime: "2026-12-26T12:14:40.341367Z"
namespace: testcapture-jbiigp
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
    resourceVersion: "323"
    uid: 7652d781-1ea9-4c19-a042-5e8fbdf66c4d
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
