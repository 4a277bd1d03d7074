apiVersion: v1
kind: ServiceAccount
metadata: {name: pabal-operator, namespace: pabal-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: pabal-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: pabal-operator}
subjects:
- {kind: ServiceAccount, name: pabal-operator, namespace: pabal-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: pabal-operator, namespace: pabal-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: pabal-operator}
subjects:
- {kind: ServiceAccount, name: pabal-operator, namespace: pabal-system}
---
# The commands read here where the REST API is. It holds nothing secret.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: pabal-api-finder, namespace: pabal-system}
rules:
- {apiGroups: [""], resources: [configmaps], resourceNames: [pabal-api], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: pabal-api-finder, namespace: pabal-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: pabal-api-finder}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
