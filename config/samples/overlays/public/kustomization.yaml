# An operator with its own image, in another namespace, which vendors and recipients reach through an Ingress.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: notifications
resources:
- ../../../default
- ingress.yaml
images:
- {name: pabal, newName: registry.example.com/pabal, newTag: v0.1.0}
patches:
- target: {kind: Deployment, name: pabal}
  patch: |
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: "--public-url=https://pabal.example.com"}
