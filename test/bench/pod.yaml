apiVersion: v1
kind: Pod
metadata:
  labels: {app: shop, tier: web, pod-template-hash: 7c9d8b6f54}
  annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9090"}
spec:
  serviceAccountName: shop
  containers:
    - name: web
      image: example.com/shop:2.4.1
      ports: [{name: http, containerPort: 8080}]
      env:
        - {name: LOG_LEVEL, value: info}
        - {name: DATABASE_HOST, value: db.shop.svc}
      resources:
        requests: {cpu: 100m, memory: 128Mi}
        limits: {memory: 256Mi}
      readinessProbe: {httpGet: {path: /healthz, port: http}}
    - name: proxy
      image: example.com/proxy:1.0
      args: [--listen=:9090, --upstream=localhost:8080]
      resources:
        requests: {cpu: 10m, memory: 32Mi}
status:
  phase: Running
  qosClass: Burstable
  hostIP: 192.0.2.10
  podIP: 198.51.100.7
  startTime: "2025-01-01T00:00:00Z"
  conditions:
    - {type: Initialized, status: "True", lastTransitionTime: "2025-01-01T00:00:00Z"}
    - {type: Ready, status: "True", lastTransitionTime: "2025-01-01T00:00:05Z"}
    - {type: ContainersReady, status: "True", lastTransitionTime: "2025-01-01T00:00:05Z"}
    - {type: PodScheduled, status: "True", lastTransitionTime: "2025-01-01T00:00:00Z"}
  containerStatuses:
    - {name: web, image: "example.com/shop:2.4.1", ready: true, started: true, state: {running: {startedAt: "2025-01-01T00:00:03Z"}}}
    - {name: proxy, image: "example.com/proxy:1.0", ready: true, started: true, state: {running: {startedAt: "2025-01-01T00:00:03Z"}}}
