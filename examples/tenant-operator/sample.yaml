apiVersion: examples.kite.test/v1
kind: Tenant
metadata:
  name: team-blue
spec:
  editors: [blue-developers]
  viewers: [support]
  pods: 20
