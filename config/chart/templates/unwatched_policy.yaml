{{- /* The Kubernetes API would otherwise accept messages that nothing ever sends. */}}
{{- if .Values.watchNamespaces }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: pabal-watched-namespaces}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [pabal.dev]
      apiVersions: ["*"]
      operations: [CREATE]
      resources: [messages, messagebatches, notifications, historyqueries]
    namespaceSelector:
      matchExpressions:
      - {key: kubernetes.io/metadata.name, operator: NotIn, values: {{ include "pabal.watched" . }}}
  validations:
  - expression: "false"
    reason: Forbidden
    message: "Pabal does not serve this namespace: an administrator can add it to the chart's watchNamespaces"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: pabal-watched-namespaces}
spec: {policyName: pabal-watched-namespaces, validationActions: [Deny]}
{{- end }}
