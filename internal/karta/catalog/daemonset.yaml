# The number of pods depends on the nodes, so it comes from the status. A manifest with no status counts one.
apiVersion: run.ai/v1alpha1
kind: Karta
metadata:
  name: apps-daemonset-v1
  annotations:
    karta/resource: daemonsets
    kite/gaps: |
      - when: .status.desiredNumberScheduled == null
        reason: it runs a pod on each node that fits, and one is counted
spec:
  structureDefinition:
    rootComponent:
      name: daemonset
      kind: {group: apps, version: v1, kind: DaemonSet}
      specDefinition:
        podTemplateSpecPath: .spec.template
      scaleDefinition:
        replicasPath: .status.desiredNumberScheduled // 1
      statusDefinition:
        conditionsDefinition: {path: .status.conditions}
        statusMappings:
          initializing:
          - byExpression:
              expression: >-
                (.status.desiredNumberScheduled // 0) as $want | (.status.numberReady // 0) as $ready
                | ((.status.observedGeneration // 0) >= (.metadata.generation // 1)
                and (.spec.updateStrategy.type == "OnDelete" or (.status.updatedNumberScheduled // 0) >= $want)) as $current
                | .status.observedGeneration != null and (($current | not) or $ready == 0 and $want > 0)
              expectedResult: "true"
          running:
          - byExpression:
              expression: >-
                (.status.desiredNumberScheduled // 0) as $want | (.status.numberReady // 0) as $ready
                | ((.status.observedGeneration // 0) >= (.metadata.generation // 1)
                and (.spec.updateStrategy.type == "OnDelete" or (.status.updatedNumberScheduled // 0) >= $want)) as $current
                | $current and $ready >= $want
              expectedResult: "true"
          degraded:
          - byExpression:
              expression: >-
                (.status.desiredNumberScheduled // 0) as $want | (.status.numberReady // 0) as $ready
                | ((.status.observedGeneration // 0) >= (.metadata.generation // 1)
                and (.spec.updateStrategy.type == "OnDelete" or (.status.updatedNumberScheduled // 0) >= $want)) as $current
                | $current and $ready > 0 and $ready < $want
              expectedResult: "true"
    additionalChildKinds:
    - {group: "", version: v1, kind: Pod}
