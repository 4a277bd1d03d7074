# The metrics' certificate is self-signed, so Prometheus cannot tell whom it shows
# its token. It therefore gets one that is good for nothing else.
apiVersion: v1
kind: ServiceAccount
metadata: {name: pabal-metrics, namespace: pabal-system}
automountServiceAccountToken: false
---
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: pabal-metrics
  namespace: pabal-system
  annotations: {kubernetes.io/service-account.name: pabal-metrics}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: pabal-metrics}
rules:
- nonResourceURLs: [/metrics]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: pabal-metrics}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: pabal-metrics}
subjects:
- {kind: ServiceAccount, name: pabal-metrics, namespace: pabal-system}
