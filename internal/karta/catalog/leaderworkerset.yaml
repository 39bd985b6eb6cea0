# group counts the pods of one group; leader and worker count pods across all groups. Without a leaderTemplate
# the leaders are made from the workerTemplate and count as workers. Only the Available condition covers the
# workers: the status counters follow the leaders. The operator reports no failure.
apiVersion: run.ai/v1alpha1
kind: Karta
metadata:
  name: leaderworkerset-x-k8s-io-leaderworkerset-v1
  annotations:
    karta/resource: leaderworkersets
    kite/components: |
      group:
        copies: .spec.replicas // 1
        scaleToZero: true
      leader: {optional: true}
    kite/suspend: |
      podsLeft: .status.replicas > 0
      refusals:
      # Scaling down deletes the StatefulSets of the workers, so whenDeleted applies too.
      - when: >-
          .spec.leaderWorkerTemplate | (.volumeClaimTemplates | length) > 0
          and (.persistentVolumeClaimRetentionPolicy | .whenScaled == "Delete" or .whenDeleted == "Delete")
        reason: its persistentVolumeClaimRetentionPolicy would delete the volumes of its pods
spec:
  structureDefinition:
    rootComponent:
      name: leaderworkerset
      kind: {group: leaderworkerset.x-k8s.io, version: v1, kind: LeaderWorkerSet}
      statusDefinition:
        conditionsDefinition: {path: .status.conditions}
        statusMappings:
          initializing:
          - byConditions: [{type: Progressing, status: "True"}]
          - byConditions: [{type: UpdateInProgress, status: "True"}]
          running:
          - byConditions: [{type: Available, status: "True"}]
            byExpression:
              expression: 'any(.status.conditions[]?; .status == "True" and (.type | IN("Progressing", "UpdateInProgress"))) | not'
              expectedResult: "true"
    childComponents:
    - name: group
      ownerRef: leaderworkerset
      scaleDefinition:
        replicasPath: .spec.leaderWorkerTemplate.size // 1
      podSelector:
        replicaSelector:
          keyPath: .metadata.labels["leaderworkerset.sigs.k8s.io/group-index"]
    - name: leader
      kind: {group: apps, version: v1, kind: StatefulSet}
      ownerRef: group
      specDefinition:
        podTemplateSpecPath: .spec.leaderWorkerTemplate.leaderTemplate
      scaleDefinition:
        replicasPath: .spec.replicas // 1
      podSelector:
        componentTypeSelector:
          keyPath: .metadata.labels["leaderworkerset.sigs.k8s.io/worker-index"]
          value: "0"
    - name: worker
      kind: {group: apps, version: v1, kind: StatefulSet}
      ownerRef: group
      specDefinition:
        podTemplateSpecPath: .spec.leaderWorkerTemplate.workerTemplate
      scaleDefinition:
        replicasPath: >-
          (.spec.replicas // 1) * ((.spec.leaderWorkerTemplate.size // 1)
          - (if .spec.leaderWorkerTemplate.leaderTemplate then 1 else 0 end))
      podSelector:
        componentTypeSelector:
          keyPath: .metadata.labels["leaderworkerset.sigs.k8s.io/name"]
    additionalChildKinds:
    - {group: "", version: v1, kind: Pod}
  optimizationInstructions:
    gangScheduling:
      podGroups:
      - name: group
        members:
        - componentName: group
          groupByKeyPaths:
          - .metadata.labels["leaderworkerset.sigs.k8s.io/name"]
          - .metadata.labels["leaderworkerset.sigs.k8s.io/group-index"]
