# A paused rollout keeps serving, so it is Running. Argo says Degraded for one that was aborted or missed its deadline.
apiVersion: run.ai/v1alpha1
kind: Karta
metadata:
  name: argoproj-io-rollout-v1alpha1
  annotations:
    karta/resource: rollouts
    kite/references: |
      - name: workload
        kind: {group: apps, version: v1, kind: Deployment}
        resource: deployments
        namePath: .spec.workloadRef | select(.kind == "Deployment") | .name
      - name: workload
        kind: {group: apps, version: v1, kind: ReplicaSet}
        resource: replicasets
        namePath: .spec.workloadRef | select(.kind == "ReplicaSet") | .name
      - name: workload
        kind: {group: "", version: v1, kind: PodTemplate}
        resource: podtemplates
        namePath: .spec.workloadRef | select(.kind == "PodTemplate") | .name
    kite/components: |
      rollout:
        pod: if .spec.workloadRef then .kite.workload | .spec.template // .template // {} else .kite.template end
        scaleToZero: true
    kite/suspend: |
      podsLeft: .status.replicas > 0
    kite/gaps: |
      - when: .status.replicas > (.spec.replicas // 1)
        reason: an update runs pods of two revisions, and those of one are counted
spec:
  structureDefinition:
    rootComponent:
      name: rollout
      kind: {group: argoproj.io, version: v1alpha1, kind: Rollout}
      specDefinition:
        podTemplateSpecPath: .spec.template
      scaleDefinition:
        replicasPath: .spec.replicas // 1
      statusDefinition:
        phaseDefinition: {path: .status.phase}
        conditionsDefinition: {path: .status.conditions}
        statusMappings:
          initializing:
          - byPhase: Progressing
          running:
          - byPhase: Healthy
          - byPhase: Paused
          degraded:
          - byPhase: Degraded
            byExpression:
              expression: .status.availableReplicas > 0
              expectedResult: "true"
          failed:
          - byPhase: Degraded
            byExpression:
              expression: (.status.availableReplicas // 0) == 0
              expectedResult: "true"
    additionalChildKinds:
    - {group: apps, version: v1, kind: ReplicaSet}
    - {group: "", version: v1, kind: Pod}
