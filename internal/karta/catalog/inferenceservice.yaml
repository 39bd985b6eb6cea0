# The model is the first container, with or without a storageUri. Ready is the one condition that serverless and
# raw deployments share. It is also false during a normal start, so failure comes from the model status.
apiVersion: run.ai/v1alpha1
kind: Karta
metadata:
  name: serving-kserve-io-inferenceservice-v1beta1
  annotations: {karta/resource: inferenceservices}
spec:
  structureDefinition:
    rootComponent:
      name: inferenceservice
      kind: {group: serving.kserve.io, version: v1beta1, kind: InferenceService}
      statusDefinition:
        conditionsDefinition: {path: .status.conditions}
        statusMappings:
          initializing:
          - byExpression:
              expression: .status != null and (any(.status.conditions[]?; .status == "True" and (.type | IN("Ready", "Stopped"))) | not)
              expectedResult: "true"
          running:
          - byConditions: [{type: Ready, status: "True"}]
          suspended:
          - byConditions: [{type: Stopped, status: "True"}]
          degraded:
          - byConditions: [{type: Ready, status: "True"}]
            byExpression:
              expression: .status.modelStatus.transitionStatus | IN("InvalidSpec", "BlockedByFailedLoad")
              expectedResult: "true"
          failed:
          - byExpression:
              expression: >-
                (.status.modelStatus.transitionStatus | IN("InvalidSpec", "BlockedByFailedLoad"))
                and (any(.status.conditions[]?; .status == "True" and .type == "Ready") | not)
              expectedResult: "true"
    childComponents:
    - name: predictor
      kind: {group: apps, version: v1, kind: Deployment}
      ownerRef: inferenceservice
      specDefinition:
        fragmentedPodSpecDefinition:
          labelsPath: .spec.predictor.labels
          annotationsPath: .spec.predictor.annotations
          schedulerNamePath: .spec.predictor.schedulerName
          priorityClassNamePath: .spec.predictor.priorityClassName
          podAffinityPath: .spec.predictor.affinity.podAffinity
          nodeAffinityPath: .spec.predictor.affinity.nodeAffinity
          resourceClaimsPath: .spec.predictor.resourceClaims
          containersPath: .spec.predictor.containers
          containerPath: >-
            first(.spec.predictor | (.model, .sklearn, .xgboost, .tensorflow, .pytorch, .triton, .onnx,
            .huggingface, .pmml, .lightgbm, .paddle)
            | objects)
      scaleDefinition:
        minReplicasPath: .spec.predictor.minReplicas
        maxReplicasPath: .spec.predictor.maxReplicas
      podSelector:
        componentTypeSelector:
          keyPath: .metadata.labels["component"]
          value: predictor
    - name: transformer
      kind: {group: apps, version: v1, kind: Deployment}
      ownerRef: inferenceservice
      specDefinition:
        podSpecPath: .spec.transformer
        metadataPath: .spec.transformer
      scaleDefinition:
        minReplicasPath: .spec.transformer.minReplicas
        maxReplicasPath: .spec.transformer.maxReplicas
      podSelector:
        componentTypeSelector:
          keyPath: .metadata.labels["component"]
          value: transformer
    - name: explainer
      kind: {group: apps, version: v1, kind: Deployment}
      ownerRef: inferenceservice
      specDefinition:
        fragmentedPodSpecDefinition:
          labelsPath: .spec.explainer.labels
          annotationsPath: .spec.explainer.annotations
          schedulerNamePath: .spec.explainer.schedulerName
          priorityClassNamePath: .spec.explainer.priorityClassName
          podAffinityPath: .spec.explainer.affinity.podAffinity
          nodeAffinityPath: .spec.explainer.affinity.nodeAffinity
          resourceClaimsPath: .spec.explainer.resourceClaims
          containersPath: .spec.explainer.containers
          containerPath: >-
            first(.spec.explainer | (.art, .alibi)
            | objects)
      scaleDefinition:
        minReplicasPath: .spec.explainer.minReplicas
        maxReplicasPath: .spec.explainer.maxReplicas
      podSelector:
        componentTypeSelector:
          keyPath: .metadata.labels["component"]
          value: explainer
    additionalChildKinds:
    - {group: "", version: v1, kind: Pod}
  optimizationInstructions:
    gangScheduling:
      podGroups:
      - name: service
        members:
        - componentName: predictor
          groupByKeyPaths:
          - .metadata.labels["serving.kserve.io/inferenceservice"]
        - componentName: transformer
          groupByKeyPaths:
          - .metadata.labels["serving.kserve.io/inferenceservice"]
        - componentName: explainer
          groupByKeyPaths:
          - .metadata.labels["serving.kserve.io/inferenceservice"]
