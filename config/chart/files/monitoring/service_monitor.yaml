apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: pabal
  namespace: pabal-system
  labels: {app.kubernetes.io/name: pabal}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: pabal}
  endpoints:
  - port: metrics
    scheme: https
    interval: 30s
    tlsConfig: {insecureSkipVerify: true}
    authorization:
      credentials: {name: pabal-metrics, key: token}
