apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: pabal, namespace: pabal-system}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: pabal}
