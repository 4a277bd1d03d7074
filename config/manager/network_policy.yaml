# Only the public port is open to what is outside the cluster. Egress is free, since vendors
# may be anywhere, and the operator checks each destination itself.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: pabal
  namespace: pabal-system
  labels: {app.kubernetes.io/name: pabal}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: pabal}
  policyTypes: [Ingress]
  ingress:
  - ports: [{port: public}]
  - ports: [{port: api}]
    from: [{namespaceSelector: {}}]
  - ports: [{port: metrics}]
    from: [{namespaceSelector: {}}]
