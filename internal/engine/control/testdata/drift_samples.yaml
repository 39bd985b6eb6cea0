# The children of TestAnyEditIsRepaired. Before the edits, another manager sends the strategic merge patch "theirs".
# It conflicts with nothing, so the values at the paths in "stays" must survive each repair.
- child:
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: config, labels: {tier: web}, annotations: {example.com/note: "a\u0085b\u007f"}}
    data: {level: info, a.b: "1", blank: ""}
    binaryData: {blob: AAEC}
  theirs: {data: {theirs: x}}
  stays: [data.theirs]
- child: {apiVersion: v1, kind: Secret, metadata: {name: secret}, type: Opaque, data: {user: dXNy, blank: ""}}
  theirs: {data: {theirs: eA==}}
  stays: [data.theirs]
- child:
    apiVersion: v1
    kind: ServiceAccount
    metadata: {name: account}
    automountServiceAccountToken: false
    secrets: [{name: one}, {name: two}]
    imagePullSecrets: []
  theirs: {secrets: [{name: theirs}]}
  stays: ['secrets.#(name=="theirs")']
- child:
    apiVersion: v1
    kind: Service
    metadata: {name: service}
    spec:
      type: ClusterIP
      selector: {app: web}
      sessionAffinity: None
      externalIPs: []
      ports: [{name: http, port: 80, targetPort: web}, {name: dns-udp, port: 53, protocol: UDP}, {name: dns, port: 53}]
  theirs: {spec: {publishNotReadyAddresses: true, ports: [{name: theirs, port: 7000}]}}
  stays: [spec.publishNotReadyAddresses, 'spec.ports.#(name=="theirs").port']
- child:
    apiVersion: v1
    kind: Service
    metadata: {name: one-port}
    spec: {ports: [{port: 80}], selector: {}}
  theirs: {spec: {sessionAffinity: ClientIP}}
  stays: [spec.sessionAffinity, spec.clusterIP]
- child:
    apiVersion: v1
    kind: ResourceQuota
    metadata: {name: quota}
    spec: {hard: {count/replicationcontrollers: "5", requests.storage: 1024Gi}}
  theirs: {spec: {hard: {count/podtemplates: "9"}}}
  stays: [spec.hard.count/podtemplates]
- child:
    apiVersion: v1
    kind: LimitRange
    metadata: {name: limits}
    spec: {limits: [{type: PersistentVolumeClaim, max: {storage: 2048Mi}, min: {}}]}
- child:
    apiVersion: v1
    kind: Pod
    metadata: {name: pod, labels: {tier: none}}
    spec: {schedulerName: none, automountServiceAccountToken: false, containers: [{name: main, image: example}]}
  theirs: {spec: {activeDeadlineSeconds: 9000}}
  stays: [spec.activeDeadlineSeconds]
- child:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: deployment}
    spec:
      replicas: 0
      paused: true
      strategy: {type: RollingUpdate}
      selector: {matchLabels: {app: deployment}}
      template:
        metadata: {labels: {app: deployment, tier: web}, annotations: {}}
        spec:
          nodeSelector: {}
          securityContext: {seccompProfile: {type: RuntimeDefault}}
          tolerations: [{key: spot, operator: Exists}]
          initContainers: [{name: first, image: example}, {name: second, image: example}]
          containers:
          - name: main
            image: example
            args: []
            command: [serve, --all]
            env: [{name: A, value: a}, {name: BLANK, value: ""}, {name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]
            ports: [{name: web, containerPort: 80, hostPort: 8080}, {name: dns, containerPort: 53, protocol: UDP}]
            resources: {requests: {cpu: 1000m}, limits: {}}
            readinessProbe: {httpGet: {port: web}}
            volumeMounts: [{name: scratch, mountPath: /scratch, readOnly: false}]
          volumes: [{name: scratch, emptyDir: {}}, {name: settings, configMap: {name: config}}]
  theirs: &sidecar
    spec:
      minReadySeconds: 7
      template:
        spec:
          containers: [{name: theirs, image: theirs, volumeMounts: [{name: theirs, mountPath: /theirs}]}]
          volumes: [{name: theirs, emptyDir: {}}]
  stays: &sidecarStays
  - spec.minReadySeconds
  - spec.template.spec.containers.#(name=="theirs")
  - spec.template.spec.volumes.#(name=="theirs")
- child:
    apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: stateful}
    spec:
      replicas: 0
      serviceName: service
      updateStrategy: {type: RollingUpdate}
      selector: {matchLabels: {app: stateful}}
      volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
      template:
        metadata: {labels: {app: stateful}}
        spec:
          containers:
          - {name: main, image: example, env: [{name: A, value: a}], livenessProbe: {exec: {command: ["true"]}}, resources: {}}
  theirs: *sidecar
  stays: *sidecarStays
- child:
    apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: daemon}
    spec:
      selector: {matchLabels: {app: daemon}}
      template:
        metadata: {labels: {app: daemon}}
        spec:
          schedulerName: none
          nodeSelector: {no-such: node}
          hostAliases: [{ip: 192.0.2.1, hostnames: [one]}]
          topologySpreadConstraints: [{topologyKey: zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {}}]
          containers: [{name: main, image: example, securityContext: {allowPrivilegeEscalation: false}}]
          volumes: [{name: scratch, emptyDir: {}}]
  theirs: *sidecar
  stays: *sidecarStays
- child:
    apiVersion: batch/v1
    kind: Job
    metadata: {name: job}
    spec:
      suspend: true
      parallelism: 0
      activeDeadlineSeconds: 9000
      template: {spec: {restartPolicy: Never, containers: [{name: main, image: example}]}}
  theirs: {spec: {ttlSecondsAfterFinished: 9000}}
  stays: [spec.ttlSecondsAfterFinished, spec.selector]
- child:
    apiVersion: batch/v1
    kind: CronJob
    metadata: {name: cron}
    spec:
      schedule: 0 0 29 2 *
      concurrencyPolicy: Forbid
      jobTemplate:
        spec:
          template:
            spec:
              restartPolicy: Never
              containers: [{name: main, image: example, envFrom: [{configMapRef: {name: config}}], env: [{name: A, value: a}]}]
              volumes: [{name: settings, configMap: {name: config, items: []}}]
  theirs: {spec: {startingDeadlineSeconds: 70}}
  stays: [spec.startingDeadlineSeconds]
- child:
    apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    metadata: {name: policy}
    spec:
      podSelector: {}
      policyTypes: [Ingress, Egress]
      ingress: []
      egress: [{to: [{namespaceSelector: {}}], ports: [{port: 53, protocol: UDP}]}]
- child:
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata: {name: ingress}
    spec:
      tls: []
      defaultBackend: {service: {name: service, port: {number: 80}}}
      rules: [{host: example.com, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: service, port: {number: 80}}}}]}}]
  theirs: {spec: {ingressClassName: theirs}}
  stays: [spec.ingressClassName]
- child: {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: budget}, spec: {minAvailable: 1, selector: {}}}
  theirs: {spec: {unhealthyPodEvictionPolicy: AlwaysAllow}}
  stays: [spec.unhealthyPodEvictionPolicy]
- child:
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: scaler}
    spec:
      maxReplicas: 3
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: absent}
      metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}]
  theirs: {spec: {minReplicas: 2}}
  stays: [spec.minReplicas]
- child:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata: {name: role}
    rules: [{apiGroups: [""], resources: [configmaps], resourceNames: [], verbs: [get, list]}]
- child:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: binding}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: role}
    subjects: [{kind: ServiceAccount, name: account}, {kind: Group, name: readers}]
- child:
    apiVersion: GROUP/v1
    kind: Gadget
    metadata: {name: free-form}
    spec:
      values: {image: {tag: "1"}, deep: {er: {est: true}}, ratio: 0.5, "0": zero, a.b/c: "*"}
      blank: {text: "", mapping: {}, list: [], nested: {mapping: {}}}
      ports: [{name: web, port: 80}]
      source: {configMap: {name: config}}
  theirs: {spec: {theirs: x, values: {theirs: x}}}
  stays: [spec.theirs, spec.values.theirs]
- child:
    apiVersion: GROUP/v1
    kind: Gizmo
    metadata: {name: with-schema}
    spec:
      ports: [{name: web, port: 80}, {name: dns, port: 53}]
      zones: [a, b]
      selector: {}
      source: {configMap: {name: config}}
  theirs: {spec: {theirs: x}}
  stays: [spec.theirs]
