# A kind with a keyed list, a set, an atomic mapping, a default and a union, whose rules blame no single field.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gizmos.GROUP}
spec:
  group: GROUP
  scope: Namespaced
  names: {kind: Gizmo, plural: gizmos}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        x-kubernetes-validations:
        - {rule: "!has(self.spec) || !has(self.spec.source) || has(self.spec.source.configMap) != has(self.spec.source.secret)", message: one source}
        - {rule: "!has(oldSelf.spec) || !has(oldSelf.spec.theirs) || has(self.spec.theirs)", message: theirs cannot be removed}
        properties:
          spec:
            type: object
            properties:
              theirs: {type: string}
              zones: {type: array, x-kubernetes-list-type: set, items: {type: string}}
              selector: {type: object, x-kubernetes-map-type: atomic, x-kubernetes-preserve-unknown-fields: true}
              source:
                type: object
                properties:
                  configMap: {type: object, properties: {name: {type: string}}}
                  secret: {type: object, properties: {secretName: {type: string}}}
              ports:
                type: array
                maxItems: 20
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [port, protocol]
                x-kubernetes-validations: [{rule: "self.all(a, self.exists_one(b, a.name == b.name))", message: names are unique}]
                items:
                  type: object
                  required: [name, port]
                  properties: {name: {type: string, maxLength: 20}, port: {type: integer}, protocol: {type: string, default: TCP}}
