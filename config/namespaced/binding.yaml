apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: pabal-operator-watch, namespace: pabal-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: pabal-operator}
subjects:
- {kind: ServiceAccount, name: pabal-operator, namespace: pabal-system}
