# What outlives the operator. Deleting a CRD deletes its objects, and deleting the namespace
# deletes the signing key, so this is applied apart from ../default, and never pruned.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../crd
- namespace.yaml
commonAnnotations:
  argocd.argoproj.io/sync-options: Prune=false,Delete=false
  kustomize.toolkit.fluxcd.io/prune: disabled
