# The reason NewReplicaSetAvailable outlives the pods, so Running and Degraded count the available ones. Pausing
# a rollout stops no pod, so it is no suspension.
apiVersion: run.ai/v1alpha1
kind: Karta
metadata:
  name: apps-deployment-v1
  annotations:
    karta/resource: deployments
    kite/components: |
      deployment: {scaleToZero: true}
    kite/suspend: |
      podsLeft: .status.replicas > 0
spec:
  structureDefinition:
    rootComponent:
      name: deployment
      kind: {group: apps, version: v1, kind: Deployment}
      specDefinition:
        podTemplateSpecPath: .spec.template
      scaleDefinition:
        replicasPath: .spec.replicas // 1
      statusDefinition:
        conditionsDefinition: {path: .status.conditions}
        statusMappings:
          initializing:
          - byExpression:
              expression: >-
                .status.observedGeneration != null and ((.status.updatedReplicas // 0) < (.spec.replicas // 1)
                or (any(.status.conditions[]?; .type == "Progressing" and .reason == "NewReplicaSetAvailable") | not)
                and (.status.availableReplicas // 0) < (.spec.replicas // 1))
              expectedResult: "true"
          running:
          - byExpression:
              expression: >-
                .status.observedGeneration != null and (.status.updatedReplicas // 0) >= (.spec.replicas // 1)
                and (.status.availableReplicas // 0) >= (.spec.replicas // 1)
              expectedResult: "true"
          degraded:
          - byConditions: [{type: Progressing, status: "True", reason: NewReplicaSetAvailable}]
            byExpression:
              expression: >-
                (.status.updatedReplicas // 0) >= (.spec.replicas // 1)
                and (.status.availableReplicas // 0) < (.spec.replicas // 1)
              expectedResult: "true"
          failed:
          - byConditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded}]
    additionalChildKinds:
    - {group: apps, version: v1, kind: ReplicaSet}
    - {group: "", version: v1, kind: Pod}
