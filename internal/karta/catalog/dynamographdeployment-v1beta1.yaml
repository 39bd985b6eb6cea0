# With multinode, each replica is a group of nodeCount pods. A component without a podTemplate gets a default pod.
apiVersion: run.ai/v1alpha1
kind: Karta
metadata:
  name: nvidia-com-dynamographdeployment-v1beta1
  annotations:
    karta/resource: dynamographdeployments
    kite/functions: |
      def service: .kite.id as $id | .spec.components[] | select(.name == $id);
      def planned: any(.spec.components[]?; .type == "planner");
    kite/components: |
      service:
        pod: .kite.template // {}
        autoscaled: planned or (service | .scalingAdapter != null)
        scale:
          path: .spec.components[]?.replicas
          value: .kite.replicas / (service.multinode.nodeCount // 1)
        scaleToZero: true
    kite/suspend: |
      podsLeft: any(.status.components[]?; .replicas > 0)
      refusals:
      - when: any(.spec.components[]?; .scalingAdapter != null)
        reason: a scaling adapter owns the replicas of one of its services
      - when: (.spec.experimental.componentGroups | length) > 0
        reason: its component groups have replicas of their own, which cannot be zero
    kite/gaps: |
      - when: any(.spec.components[]?; .experimental.gpuMemoryService or .experimental.failover or .roles)
        reason: the pods and claims of roles, the GPU memory service and failover are not counted
      - when: (.spec.experimental.componentGroups | length) > 0
        reason: the replicas of its component groups are not counted
spec:
  structureDefinition:
    rootComponent:
      name: dynamographdeployment
      kind: {group: nvidia.com, version: v1beta1, kind: DynamoGraphDeployment}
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
      instanceIdPath: .spec.components[]?.name
      specDefinition:
        podTemplateSpecPath: .spec.components[]?.podTemplate
      scaleDefinition:
        replicasPath: .spec.components[]? | (.replicas // 1) * (if .multinode then .multinode.nodeCount // 2 else 1 end)
      podSelector:
        componentInstanceSelector:
          idPath: .metadata.labels["nvidia.com/dynamo-component"]
    additionalChildKinds:
    - {group: nvidia.com, version: v1beta1, kind: DynamoComponentDeployment}
    - {group: grove.io, version: v1alpha1, kind: PodCliqueSet}
    - {group: apps, version: v1, kind: Deployment}
    - {group: apps, version: v1, kind: ReplicaSet}
    - {group: leaderworkerset.x-k8s.io, version: v1, kind: LeaderWorkerSet}
    - {group: apps, version: v1, kind: StatefulSet}
    - {group: "", version: v1, kind: Pod}
