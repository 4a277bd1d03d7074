apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- api_finder.yaml
- role.yaml
- service_account.yaml
- user_roles.yaml
