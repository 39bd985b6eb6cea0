# First make a Secret for each cluster, and add its name to clusters:
#   kubectl create secret generic edge-1 --from-file=kubeconfig=edge-1.yaml
apiVersion: examples.kite.test/v1
kind: FleetConfig
metadata:
  name: proxy-settings
spec:
  clusters: []
  data:
    no-proxy: .cluster.local
