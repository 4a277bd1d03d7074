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
