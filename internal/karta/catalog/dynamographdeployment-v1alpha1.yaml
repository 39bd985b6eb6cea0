# A service states its resources in a form of its own, which is laid over those of its main container. With
# multinode, each replica is a group of nodeCount pods.
apiVersion: run.ai/v1alpha1
kind: Karta
metadata:
  name: nvidia-com-dynamographdeployment-v1alpha1
  annotations:
    karta/resource: dynamographdeployments
    kite/functions: |
      def service: .spec.services[.kite.id];
      def amounts: {cpu, memory, (.gpuType // "nvidia.com/gpu"): .gpu} + .custom | with_entries(select(.value != null and .value != ""));
      def resources: (.extraPodSpec.mainContainer.resources // {}) * (.resources | {requests: (.requests | amounts), limits: (.limits | amounts)});
      def planned: any(.spec.services[]?; .componentType == "planner");
    kite/components: |
      service:
        fields:
          spec.nodeSelector: .spec.services[]?.extraPodSpec.nodeSelector
          spec.tolerations: .spec.services[]?.extraPodSpec.tolerations
          spec.affinity: .spec.services[]?.extraPodSpec.affinity
          spec.topologySpreadConstraints: .spec.services[]?.extraPodSpec.topologySpreadConstraints
          spec.runtimeClassName: .spec.services[]?.extraPodSpec.runtimeClassName
          spec.initContainers: .spec.services[]?.extraPodSpec.initContainers
          spec.containers[0].resources: .spec.services[]? | resources
        pod: 'service | {spec: (.extraPodSpec + {containers: ([{resources: resources}] + .extraPodSpec.containers)})}'
        covers: .spec.services[]?.extraPodSpec
        autoscaled: planned or (service | .scalingAdapter.enabled)
        scale:
          path: .spec.services[]?.replicas
          value: .kite.replicas / (service.multinode.nodeCount // 1)
        scaleToZero: true
    kite/suspend: |
      podsLeft: any(.status.services[]?; .replicas > 0)
      refusals:
      - when: any(.spec.services[]?; .scalingAdapter.enabled)
        reason: a scaling adapter owns the replicas of one of its services
    kite/gaps: |
      - when: any(.spec.services[]?; .gpuMemoryService.enabled or .failover.enabled)
        reason: the pods and claims of the GPU memory service and of failover are not counted
spec:
  structureDefinition:
    rootComponent:
      name: dynamographdeployment
      kind: {group: nvidia.com, version: v1alpha1, kind: DynamoGraphDeployment}
      statusDefinition:
        phaseDefinition: {path: .status.state}
        conditionsDefinition: {path: .status.conditions}
        statusMappings:
          initializing:
          - byPhase: initializing
          - byPhase: pending
          running:
          - byPhase: successful
          failed:
          - byPhase: failed
    childComponents:
    - name: service
      ownerRef: dynamographdeployment
      instanceIdPath: .spec.services | keys[]
      specDefinition:
        fragmentedPodSpecDefinition:
          labelsPath: .spec.services[]?.labels
          annotationsPath: .spec.services[]?.annotations
          schedulerNamePath: .spec.services[]?.extraPodSpec.schedulerName
          priorityClassNamePath: .spec.services[]?.extraPodSpec.priorityClassName
          resourceClaimsPath: .spec.services[]?.extraPodSpec.resourceClaims
          containerPath: .spec.services[]?.extraPodSpec.mainContainer
      scaleDefinition:
        replicasPath: .spec.services[]? | (.replicas // 1) * (if .multinode then .multinode.nodeCount // 2 else 1 end)
      podSelector:
        componentInstanceSelector:
          idPath: .metadata.labels["nvidia.com/dynamo-component"]
    additionalChildKinds:
    - {group: nvidia.com, version: v1alpha1, kind: DynamoComponentDeployment}
    - {group: grove.io, version: v1alpha1, kind: PodCliqueSet}
    - {group: apps, version: v1, kind: Deployment}
    - {group: apps, version: v1, kind: ReplicaSet}
    - {group: leaderworkerset.x-k8s.io, version: v1, kind: LeaderWorkerSet}
    - {group: apps, version: v1, kind: StatefulSet}
    - {group: "", version: v1, kind: Pod}
