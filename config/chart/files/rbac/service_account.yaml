apiVersion: v1
kind: ServiceAccount
metadata: {name: pabal-operator, namespace: pabal-system}
---
# Namespaces, and the reviews of REST's callers.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: pabal-operator-cluster}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: pabal-operator-cluster}
subjects:
- {kind: ServiceAccount, name: pabal-operator, namespace: pabal-system}
---
# Pabal's kinds and Secrets, in every namespace. With --watch-namespaces, RoleBindings take its place.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: pabal-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: pabal-operator}
subjects:
- {kind: ServiceAccount, name: pabal-operator, namespace: pabal-system}
---
# Leases, the signing key and two ConfigMaps.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: pabal-operator, namespace: pabal-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: pabal-operator}
subjects:
- {kind: ServiceAccount, name: pabal-operator, namespace: pabal-system}
