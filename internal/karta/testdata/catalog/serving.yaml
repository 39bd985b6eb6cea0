- object:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    spec:
      replicas: 3
      selector: &selector {matchLabels: {app: a}}
      template: &template {metadata: {labels: {app: a}}, spec: &gpu {containers: [{name: main, image: app, resources: {limits: {cpu: 1, nvidia.com/gpu: 2}}}]}}
  pods: rollout=3
  cpu: "3"
  gpus: 6
  steps:
  - [Initializing, {status: {phase: Progressing}}]
  - [Running, {status: {phase: Paused, availableReplicas: 3}}]
  - [Degraded, {status: {phase: Degraded}}]
  - [Failed, {status: {availableReplicas: 0}}]
- object:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    spec: {replicas: 2, selector: *selector, workloadRef: {apiVersion: apps/v1, kind: Deployment, name: d}}
  with: [{apiVersion: apps/v1, kind: Deployment, metadata: {name: d}, spec: {replicas: 0, selector: *selector, template: *template}}]
  pods: rollout=2
  cpu: "2"
  gpus: 4
- object: {apiVersion: apps.kruise.io/v1alpha1, kind: CloneSet, spec: {replicas: 3, selector: *selector, template: *template}}
  pods: cloneset=3
  cpu: "3"
  gpus: 6
  steps:
  - [Undefined, {}]
  - [Initializing, {status: {observedGeneration: 1, updatedReplicas: 3, expectedUpdatedReplicas: 3}}]
  - [Running, {status: {readyReplicas: 3}}]
  - [Initializing, {status: {updatedReplicas: 1}}]
  - [Running, {status: {expectedUpdatedReplicas: 1}}]
  - [Degraded, {status: {readyReplicas: 2}}]
- object: {apiVersion: apps.kruise.io/v1beta1, kind: CloneSet, spec: {selector: *selector, template: *template}}
  pods: cloneset=1
  cpu: "1"
  gpus: 2
- object:
    apiVersion: apps.kruise.io/v1beta1
    kind: CloneSet
    spec: {selector: *selector, template: *template, volumeClaimTemplates: [{metadata: {name: home}}]}
  pods: cloneset=1
  cpu: "1"
  gpus: 2
  refusal: would delete the volumes
- object:
    apiVersion: serving.knative.dev/v1
    kind: Service
    spec: {template: {metadata: {annotations: {autoscaling.knative.dev/min-scale: "2", autoscaling.knative.dev/maxScale: "2"}}, spec: *gpu}}
  pods: service=2
  cpu: 2050m
  gpus: 4
  refusal: no suspendDefinition
  steps:
  - [Initializing, {status: {conditions: [{type: Ready, status: Unknown}]}}]
  - [Failed, {status: {conditions: [{type: Ready, status: "False"}]}}]
  - [Degraded, {status: {latestReadyRevisionName: first}}]
  - [Running, {status: {conditions: [{type: Ready, status: "True"}]}}]
- object: {apiVersion: serving.knative.dev/v1, kind: Service, spec: {template: *template}}
  pods: service=1
  cpu: 1025m
  gpus: 2
  gap: service is autoscaled
  refusal: no suspendDefinition
- object:
    apiVersion: apps.nvidia.com/v1alpha1
    kind: NIMService
    spec:
      <<: &nim {image: {repository: models/large, tag: "1"}, authSecret: key}
      replicas: 2
      multiNode: {parallelism: {pipeline: 2, tensor: 8}}
      resources: {limits: {cpu: 1, nvidia.com/gpu: 8}}
  pods: nimservice=4
  cpu: "4"
  gpus: 32
  scale: [[nimservice, 6, spec.replicas=3]]
  steps:
  - [Initializing, {status: {state: NotReady}}]
  - [Running, {status: {state: Ready}}]
  - [Failed, {status: {state: Failed}}]
- object:
    apiVersion: apps.nvidia.com/v1alpha1
    kind: NIMService
    spec:
      <<: *nim
      scale: {enabled: true, hpa: {minReplicas: 2, maxReplicas: 4}}
      draResources: [{claimCreationSpec: {devices: [{name: g, count: 3}]}}]
  pods: nimservice=2
  gpus: 6
  gap: "counted as 2, of at most 4"
  refusal: scale.enabled
- object: {apiVersion: apps.nvidia.com/v1alpha1, kind: NIMService, spec: {<<: *nim, storage: {nimCache: {name: cache, profile: wide}}}}
  pods: nimservice=1
  gap: a profile of its NIMCache
- object:
    apiVersion: nvidia.com/v1alpha1
    kind: DynamoGraphDeployment
    spec:
      services:
        Frontend: {componentType: frontend}
        decode:
          replicas: 2
          multinode: {nodeCount: 2}
          resources: {limits: {gpu: "4", gpuType: amd.com/gpu}}
          extraPodSpec: {mainContainer: {image: app, resources: {requests: {cpu: 1}}}}
  pods: service[Frontend]=1 service[decode]=4
  cpu: "4"
  gpus: 16
  scale: [[service/decode, 6, spec.services.decode.replicas=3]]
  locate: [[service/decode, {nvidia.com/dynamo-component: decode}]]
  steps: &dynamo
  - [Initializing, {status: {state: pending}}]
  - [Running, {status: {state: successful}}]
  - [Failed, {status: {state: failed}}]
- object:
    apiVersion: nvidia.com/v1beta1
    kind: DynamoGraphDeployment
    spec: {components: [{name: frontend}, {name: decode, replicas: 2, multinode: {nodeCount: 3}, podTemplate: *template}]}
  pods: service[frontend]=1 service[decode]=6
  cpu: "6"
  gpus: 12
  steps: *dynamo
- object: {apiVersion: nvidia.com/v1beta1, kind: DynamoGraphDeployment, spec: {components: [{name: decode, scalingAdapter: {}, podTemplate: *template}]}}
  pods: service[decode]=1
  cpu: "1"
  gpus: 2
  gap: autoscaled
  refusal: scaling adapter
- object:
    apiVersion: nvidia.com/v1beta1
    kind: DynamoGraphDeployment
    spec:
      components: [{name: decode, podTemplate: *template}]
      experimental: {componentGroups: [{name: pair, replicas: 4, components: [{name: decode}]}]}
  pods: service[decode]=1
  cpu: "1"
  gpus: 2
  gap: component groups
  refusal: component groups
- object:
    apiVersion: grove.io/v1alpha1
    kind: PodCliqueSet
    spec:
      replicas: 2
      template:
        cliques:
        - {name: router, spec: {roleName: router, replicas: 1, podSpec: {containers: [{name: main, image: app, resources: {requests: {cpu: 100m}}}]}}}
        - {name: shard, spec: {roleName: shard, replicas: 2, podSpec: *gpu}}
        podCliqueScalingGroups: [{name: decode, cliqueNames: [shard], replicas: 3}]
  pods: clique[router]=2 clique[shard]=12
  cpu: 12200m
  gpus: 24
  locate:
  - [clique/router, {app.kubernetes.io/part-of: s, grove.io/podcliqueset-replica-index: "1", grove.io/podclique: s-1-router}]
  - - clique/shard
    - {grove.io/podcliquescalinggroup: s-0-decode, grove.io/podcliquescalinggroup-replica-index: "2", grove.io/podclique: s-0-decode-2-shard}
  steps:
  - [Undefined, {}]
  - [Initializing, {status: {availableReplicas: 0}}]
  - [Degraded, {status: {availableReplicas: 1}}]
  - [Running, {status: {availableReplicas: 2}}]
