apiVersion: v1
kind: Secret
metadata:
  name: registry-login
  labels: {mirror: "true"}
stringData:
  password: example
