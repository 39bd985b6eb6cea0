apiVersion: v1
kind: Service
metadata:
  name: web
  annotations:
    examples.kite.test/tls-secret: web-tls
spec:
  clusterIP: None
  selector: {app: web}
