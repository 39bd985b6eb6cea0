apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels: {capped: "true"}
spec:
  replicas: 10
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - {name: web, image: nginx}
