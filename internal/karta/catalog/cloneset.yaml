# $VERSION: v1alpha1 v1beta1
# expectedUpdatedReplicas allows for a partition.
apiVersion: run.ai/v1alpha1
kind: Karta
metadata:
  name: apps-kruise-io-cloneset-$VERSION
  annotations:
    karta/resource: clonesets
    kite/components: |
      cloneset: {scaleToZero: true}
    kite/suspend: |
      podsLeft: .status.replicas > 0
      refusals:
      - when: (.spec.volumeClaimTemplates | length) > 0
        reason: scaling down would delete the volumes of its pods
spec:
  structureDefinition:
    rootComponent:
      name: cloneset
      kind: {group: apps.kruise.io, version: $VERSION, kind: CloneSet}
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
                (.spec.replicas // 1) as $want | (.status.readyReplicas // 0) as $ready
                | (.status.observedGeneration >= (.metadata.generation // 1)
                and (.status.updatedReplicas // 0) >= (.status.expectedUpdatedReplicas // 0)) as $current
                | .status.observedGeneration != null and (($current | not) or $ready == 0 and $want > 0)
              expectedResult: "true"
          running:
          - byExpression:
              expression: >-
                (.spec.replicas // 1) as $want | (.status.readyReplicas // 0) as $ready
                | (.status.observedGeneration >= (.metadata.generation // 1)
                and (.status.updatedReplicas // 0) >= (.status.expectedUpdatedReplicas // 0)) as $current
                | $current and $ready >= $want
              expectedResult: "true"
          degraded:
          - byExpression:
              expression: >-
                (.spec.replicas // 1) as $want | (.status.readyReplicas // 0) as $ready
                | (.status.observedGeneration >= (.metadata.generation // 1)
                and (.status.updatedReplicas // 0) >= (.status.expectedUpdatedReplicas // 0)) as $current
                | $current and $ready > 0 and $ready < $want
              expectedResult: "true"
          - byConditions: [{type: FailedScale, status: "True"}]
          - byConditions: [{type: FailedUpdate, status: "True"}]
          failed:
          - byConditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded}]
    additionalChildKinds:
    - {group: "", version: v1, kind: Pod}
