# The operator. It needs ../foundation, and deleting it deletes no data.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../rbac
- ../manager
