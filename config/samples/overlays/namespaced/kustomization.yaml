# An operator that serves only the namespace shop. Each further one takes a flag and a RoleBinding.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../../../default
- shop.yaml
components:
- ../../../namespaced
patches:
- target: {kind: Deployment, name: pabal}
  patch: |
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: --watch-namespaces=shop}
