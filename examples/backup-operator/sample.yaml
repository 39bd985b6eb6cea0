apiVersion: examples.kite.test/v1
kind: Backup
metadata:
  name: photos
spec:
  schedule: 0 3 29 2 *
  target: /data/photos
