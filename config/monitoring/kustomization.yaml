# Needs the Prometheus Operator's CRDs. See docs/monitoring.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- reader.yaml
- service_monitor.yaml
- rules.yaml
configMapGenerator:
- name: pabal-dashboard
  namespace: pabal-system
  files: [pabal.json=dashboard.json]
  options:
    disableNameSuffixHash: true
    labels: {app.kubernetes.io/name: pabal, grafana_dashboard: "1"}
