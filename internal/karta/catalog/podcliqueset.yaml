# Each replica of the set has every clique, and a scaling group repeats its cliques again. A clique's replicas are
# only where it starts: the operator keeps the count of one that exists.
apiVersion: run.ai/v1alpha1
kind: Karta
metadata:
  name: grove-io-podcliqueset-v1alpha1
  annotations:
    karta/resource: podcliquesets
    kite/components: |
      podcliqueset:
        copies: .spec.replicas // 0
        scaleToZero: true
      clique:
        fields:
          metadata.labels: .spec.template.cliques[]?.labels
          metadata.annotations: .spec.template.cliques[]?.annotations
        autoscaled: >-
          .kite.id as $id | .spec.template | any(.cliques[]; .name == $id and .spec.autoScalingConfig != null)
          or any(.podCliqueScalingGroups[]?; .scaleConfig != null and IN(.cliqueNames[]; $id))
    kite/suspend: |
      podsLeft: .status.replicas > 0
    kite/gaps: |
      - when: .spec.template | any(., .cliques[]?, .podCliqueScalingGroups[]?; .resourceSharing | length > 0)
        reason: the devices of its resourceSharing are not counted
spec:
  structureDefinition:
    rootComponent:
      name: podcliqueset
      kind: {group: grove.io, version: v1alpha1, kind: PodCliqueSet}
      statusDefinition:
        conditionsDefinition: {path: .status.conditions}
        statusMappings:
          initializing:
          - byExpression:
              expression: .status != null and .spec.replicas > 0 and (.status.availableReplicas // 0) == 0
              expectedResult: "true"
          running:
          - byExpression:
              expression: .status != null and (.status.availableReplicas // 0) >= (.spec.replicas // 0)
              expectedResult: "true"
          degraded:
          - byExpression:
              expression: .status.availableReplicas > 0 and .status.availableReplicas < .spec.replicas
              expectedResult: "true"
    childComponents:
    - name: clique
      kind: {group: grove.io, version: v1alpha1, kind: PodClique}
      ownerRef: podcliqueset
      instanceIdPath: .spec.template.cliques[]?.name
      specDefinition:
        podSpecPath: .spec.template.cliques[]?.spec.podSpec
      scaleDefinition:
        replicasPath: >-
          .spec as $set | $set.template.cliques[]? | .name as $name | ($set.replicas // 0) * ([.spec.replicas // 1, 1] | max)
          * (first($set.template.podCliqueScalingGroups[]? | select(IN(.cliqueNames[]; $name)) | .replicas) // 1)
      podSelector:
        componentInstanceSelector:
          idPath: >-
            .metadata.labels | if .["grove.io/podcliquescalinggroup"]
            then "\(.["grove.io/podcliquescalinggroup"])-\(.["grove.io/podcliquescalinggroup-replica-index"])-"
            else "\(.["app.kubernetes.io/part-of"])-\(.["grove.io/podcliqueset-replica-index"])-" end as $owner
            | .["grove.io/podclique"] | strings | ltrimstr($owner)
        replicaSelector:
          keyPath: .metadata.labels["grove.io/podcliqueset-replica-index"]
    additionalChildKinds:
    - {group: grove.io, version: v1alpha1, kind: PodCliqueScalingGroup}
    - {group: "", version: v1, kind: Pod}
