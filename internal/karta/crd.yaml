apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: kartas.run.ai
spec:
  group: run.ai
  scope: Cluster
  names: {kind: Karta, listKind: KartaList, plural: kartas, singular: karta, shortNames: [krt]}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources: {status: {}}
    additionalPrinterColumns:
    - {name: Workload, type: string, jsonPath: .spec.structureDefinition.rootComponent.kind.kind}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    schema:
      openAPIV3Schema:
        description: Says where one kind of workload keeps its pod templates, replica counts, status and suspend switch.
        type: object
        required: [spec]
        properties:
          apiVersion: &text {type: string}
          kind: *text
          metadata: {type: object}
          status: {type: object, x-kubernetes-preserve-unknown-fields: true}
          spec:
            type: object
            required: [structureDefinition]
            properties:
              experimental: {type: boolean, description: Skip this definition unless the user opts in.}
              structureDefinition:
                type: object
                required: [rootComponent]
                properties:
                  rootComponent: &component
                    type: object
                    required: [name]
                    properties:
                      name: *text
                      kind: &kind
                        type: object
                        required: [version, kind]
                        properties: {group: *text, version: *text, kind: *text}
                      ownerRef: {type: string, description: The name of the parent component.}
                      instanceIdPath: &jq {type: string, description: A jq expression on the whole workload.}
                      specDefinition:
                        description: Where the pod template is. Use one of podTemplateSpecPath, podSpecPath and fragmentedPodSpecDefinition.
                        type: object
                        properties:
                          podTemplateSpecPath: *jq
                          podSpecPath: *jq
                          metadataPath: *jq
                          fragmentedPodSpecDefinition:
                            type: object
                            properties:
                              labelsPath: *jq
                              annotationsPath: *jq
                              schedulerNamePath: *jq
                              priorityClassNamePath: *jq
                              podAffinityPath: *jq
                              nodeAffinityPath: *jq
                              resourceClaimsPath: *jq
                              containersPath: *jq
                              containerPath: *jq
                              imagePath: *jq
                              resourcesPath: *jq
                      scaleDefinition:
                        type: object
                        properties: {replicasPath: *jq, minReplicasPath: *jq, maxReplicasPath: *jq}
                      statusDefinition:
                        type: object
                        required: [statusMappings]
                        properties:
                          phaseDefinition:
                            type: object
                            required: [path]
                            properties: {path: *jq}
                          conditionsDefinition:
                            type: object
                            required: [path]
                            properties:
                              path: *jq
                              typeFieldName: {type: string, default: type}
                              statusFieldName: {type: string, default: status}
                              messageFieldName: {type: string, default: message}
                              reasonFieldName: {type: string, default: reason}
                          statusMappings:
                            type: object
                            properties:
                              pending: &matchers
                                description: The status holds if all parts of any one matcher hold.
                                type: array
                                items:
                                  type: object
                                  properties:
                                    byPhase: *text
                                    byConditions:
                                      type: array
                                      items:
                                        type: object
                                        required: [type]
                                        properties: {type: *text, status: *text, reason: *text}
                                    byExpression:
                                      type: object
                                      required: [expression, expectedResult]
                                      properties: {expression: *jq, expectedResult: *text}
                              initializing: *matchers
                              progressing: *matchers
                              running: *matchers
                              degraded: *matchers
                              suspending: *matchers
                              suspended: *matchers
                              resuming: *matchers
                              completed: *matchers
                              failed: *matchers
                      suspendDefinition:
                        type: object
                        required: [suspendActions, resumeActions]
                        properties:
                          suspendActions: &actions
                            type: array
                            minItems: 1
                            items:
                              type: object
                              required: [path, value]
                              properties:
                                path: *jq
                                value: {type: string, description: The JSON value to put at path.}
                          resumeActions: *actions
                      podSelector:
                        type: object
                        properties:
                          componentTypeSelector:
                            type: object
                            properties:
                              keyPath: &podJQ {type: string, description: A jq expression on a pod.}
                              value: *text
                              matchLabels: {type: object, additionalProperties: *text}
                          componentInstanceSelector:
                            type: object
                            required: [idPath]
                            properties: {idPath: *podJQ}
                          replicaSelector:
                            type: object
                            required: [keyPath]
                            properties: {keyPath: *podJQ}
                  childComponents: {type: array, items: *component}
                  additionalChildKinds: {type: array, items: *kind}
              optimizationInstructions:
                type: object
                properties:
                  gangScheduling:
                    type: object
                    properties:
                      podGroups:
                        type: array
                        items:
                          type: object
                          required: [name, members]
                          properties:
                            name: *text
                            members:
                              type: array
                              items:
                                type: object
                                required: [componentName]
                                properties:
                                  componentName: *text
                                  groupByKeyPaths: {type: array, items: *podJQ}
                                  filters: {type: array, items: *podJQ}
                      podGroup:
                        type: object
                        required: [name]
                        properties:
                          name: *text
                          topology: &topology
                            type: object
                            required: [topologyName]
                            properties: {topologyName: *text, preferredTopologyLevel: *text, requiredTopologyLevel: *text}
                          subGroups:
                            type: array
                            items:
                              type: object
                              required: [componentName]
                              properties: {componentName: *text, topology: *topology}
