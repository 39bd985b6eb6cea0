# Pods held back by a partition or by OnDelete do not count as a rollout in progress.
apiVersion: run.ai/v1alpha1
kind: Karta
metadata:
  name: apps-statefulset-v1
  annotations:
    karta/resource: statefulsets
    kite/components: |
      statefulset: {scaleToZero: true}
    kite/suspend: |
      podsLeft: .status.replicas > 0
      refusals:
      - when: .spec | (.volumeClaimTemplates | length) > 0 and .persistentVolumeClaimRetentionPolicy.whenScaled == "Delete"
        reason: its persistentVolumeClaimRetentionPolicy would delete the volumes of its pods
spec:
  structureDefinition:
    rootComponent:
      name: statefulset
      kind: {group: apps, version: v1, kind: StatefulSet}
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
                | ((.status.observedGeneration // 0) >= (.metadata.generation // 1)
                and (.spec.updateStrategy.type == "OnDelete"
                or (.status.updatedReplicas // 0) >= $want - (.spec.updateStrategy.rollingUpdate.partition // 0))) as $current
                | .status.observedGeneration != null and (($current | not) or $ready == 0 and $want > 0)
              expectedResult: "true"
          running:
          - byExpression:
              expression: >-
                (.spec.replicas // 1) as $want | (.status.readyReplicas // 0) as $ready
                | ((.status.observedGeneration // 0) >= (.metadata.generation // 1)
                and (.spec.updateStrategy.type == "OnDelete"
                or (.status.updatedReplicas // 0) >= $want - (.spec.updateStrategy.rollingUpdate.partition // 0))) as $current
                | $current and $ready >= $want
              expectedResult: "true"
          degraded:
          - byExpression:
              expression: >-
                (.spec.replicas // 1) as $want | (.status.readyReplicas // 0) as $ready
                | ((.status.observedGeneration // 0) >= (.metadata.generation // 1)
                and (.spec.updateStrategy.type == "OnDelete"
                or (.status.updatedReplicas // 0) >= $want - (.spec.updateStrategy.rollingUpdate.partition // 0))) as $current
                | $current and $ready > 0 and $ready < $want
              expectedResult: "true"
    additionalChildKinds:
    - {group: "", version: v1, kind: Pod}
