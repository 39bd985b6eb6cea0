# The pods are those of the latest revision, each with a queue proxy. Knative scales an idle service to zero itself,
# and has no switch that keeps it there. A max-scale of 0 is no limit.
apiVersion: run.ai/v1alpha1
kind: Karta
metadata:
  name: serving-knative-dev-service-v1
  annotations:
    karta/resource: services
    kite/components: |
      service:
        pod: >-
          .kite.template | values | .metadata.annotations as $notes
          | ({cpu: "25m"} + ([("cpu", "memory", "ephemeral-storage")
          | {key: ., value: ($notes["queue.sidecar.serving.knative.dev/\(.)-resource-request"] | values)}] | from_entries)) as $requests
          | . * {spec: {containers: (.spec.containers + [{name: "queue-proxy", resources: {$requests}}])}}
        autoscaled: >-
          .spec.template.metadata.annotations
          | [.["autoscaling.knative.dev/min-scale"] // .["autoscaling.knative.dev/minScale"] // 0,
          .["autoscaling.knative.dev/max-scale"] // .["autoscaling.knative.dev/maxScale"] // 0 | tonumber]
          | .[1] == 0 or .[0] < .[1]
    kite/gaps: |
      - when: any(.spec.traffic[]?; .revisionName != null)
        reason: its traffic names revisions, and only the pods of the latest are counted
      - when: >-
          .spec.template.metadata.annotations // {} | keys[]
          | test("^queue.sidecar.serving.knative.dev/resource-?[pP]ercentage$")
        reason: the share of resources that its queue proxy takes is not counted
spec:
  structureDefinition:
    rootComponent:
      name: service
      kind: {group: serving.knative.dev, version: v1, kind: Service}
      specDefinition:
        podTemplateSpecPath: .spec.template
      scaleDefinition:
        minReplicasPath: >-
          .spec.template.metadata.annotations
          | .["autoscaling.knative.dev/min-scale"] // .["autoscaling.knative.dev/minScale"]
        maxReplicasPath: >-
          .spec.template.metadata.annotations
          | .["autoscaling.knative.dev/max-scale"] // .["autoscaling.knative.dev/maxScale"] | select(. != "0")
      statusDefinition:
        conditionsDefinition: {path: .status.conditions}
        statusMappings:
          initializing:
          - byConditions: [{type: Ready, status: "Unknown"}]
          running:
          - byConditions: [{type: Ready, status: "True"}]
          degraded:
          - byConditions: [{type: Ready, status: "False"}]
            byExpression:
              expression: .status.latestReadyRevisionName != null
              expectedResult: "true"
          failed:
          - byConditions: [{type: Ready, status: "False"}]
            byExpression:
              expression: .status.latestReadyRevisionName == null
              expectedResult: "true"
    additionalChildKinds:
    - {group: serving.knative.dev, version: v1, kind: Configuration}
    - {group: serving.knative.dev, version: v1, kind: Revision}
    - {group: apps, version: v1, kind: Deployment}
    - {group: apps, version: v1, kind: ReplicaSet}
    - {group: "", version: v1, kind: Pod}
