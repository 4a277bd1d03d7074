apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- deployment.yaml
- disruption_budget.yaml
- flow_schema.yaml
- network_policy.yaml
- services.yaml
configurations:
- namespace_fields.yaml
