# Confines the operator to its own namespace and those that the overlay names: see ../samples/overlays/namespaced.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- binding.yaml
patches:
- patch: |
    $patch: delete
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata: {name: pabal-operator}
- target: {kind: Deployment, name: pabal}
  patch: |
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: --watch-namespaces=$(POD_NAMESPACE)}
