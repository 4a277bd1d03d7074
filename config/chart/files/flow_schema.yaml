# Without this the Leases are renewed in the same queue as the status writes, and load alone could cost a replica its Lease.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: pabal-leases}
spec:
  priorityLevelConfiguration: {name: leader-election}
  matchingPrecedence: 250
  distinguisherMethod: {type: ByUser}
  rules:
  - subjects:
    - kind: ServiceAccount
      serviceAccount: {name: pabal-operator, namespace: pabal-system}
    resourceRules:
    - apiGroups: [coordination.k8s.io]
      resources: [leases]
      verbs: [get, create, update, patch, delete]
      namespaces: ["*"]
