# Drops managedFields from new messages and Notifications, which makes each later write cheaper for
# the API server. It needs Kubernetes 1.36. Objects that are applied on the
# server side keep theirs, since their applier depends on them.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata: {name: pabal-drop-managed-fields}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [pabal.dev]
      apiVersions: ["*"]
      operations: [CREATE]
      resources: [messages, messagebatches, notifications]
  matchConditions:
  - name: not-applied-on-the-server
    expression: has(object.metadata.managedFields) && object.metadata.managedFields.all(entry, entry.operation != "Apply")
  failurePolicy: Ignore
  reinvocationPolicy: Never
  mutations:
  - patchType: JSONPatch
    jsonPatch:
      expression: '[JSONPatch{op: "remove", path: "/metadata/managedFields"}]'
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata: {name: pabal-drop-managed-fields}
spec: {policyName: pabal-drop-managed-fields}
