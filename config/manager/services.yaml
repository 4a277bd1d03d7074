apiVersion: v1
kind: Service
metadata:
  name: pabal
  namespace: pabal-system
  labels: {app.kubernetes.io/name: pabal}
spec:
  selector: {app.kubernetes.io/name: pabal}
  ports:
  - {name: api, port: 8080, targetPort: api}
  - {name: metrics, port: 8443, targetPort: metrics}
---
# The public address has a Service of its own, so that exposing it exposes nothing else.
apiVersion: v1
kind: Service
metadata:
  name: pabal-public
  namespace: pabal-system
  labels: {app.kubernetes.io/name: pabal}
spec:
  type: ClusterIP
  selector: {app.kubernetes.io/name: pabal}
  ports:
  - {name: public, port: 8082, targetPort: public}
