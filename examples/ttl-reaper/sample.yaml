apiVersion: v1
kind: ConfigMap
metadata:
  name: scratch
  annotations: {examples.kite.test/ttl: 3s}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: report
  annotations: {examples.kite.test/ttl: 7d}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
      - {name: report, image: "busybox:1.37", command: [date]}
