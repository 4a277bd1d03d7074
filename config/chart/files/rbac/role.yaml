---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: pabal-operator
rules:
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - list
  - watch
- apiGroups:
  - pabal.dev
  resources:
  - channelproviders
  - messagesources
  - messagetemplates
  - notificationtypes
  verbs:
  - list
  - watch
- apiGroups:
  - pabal.dev
  resources:
  - channelproviders/status
  - historyqueries/status
  - messagebatches/status
  - messages/status
  - messagetemplates/status
  - notifications/status
  - notificationtypes/status
  verbs:
  - update
- apiGroups:
  - pabal.dev
  resources:
  - historyqueries
  verbs:
  - delete
  - list
  - watch
- apiGroups:
  - pabal.dev
  resources:
  - messagebatches
  - messages
  - notifications
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - pabal.dev
  resources:
  - messagesources/status
  verbs:
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: pabal-operator-cluster
rules:
- apiGroups:
  - ""
  resourceNames:
  - extension-apiserver-authentication
  resources:
  - configmaps
  verbs:
  - get
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - authentication.k8s.io
  resources:
  - tokenreviews
  verbs:
  - create
- apiGroups:
  - authorization.k8s.io
  resources:
  - subjectaccessreviews
  verbs:
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: pabal-operator
  namespace: pabal-system
rules:
- apiGroups:
  - ""
  resourceNames:
  - pabal-api
  resources:
  - configmaps
  verbs:
  - get
  - update
- apiGroups:
  - ""
  resourceNames:
  - pabal-console
  resources:
  - configmaps
  verbs:
  - get
  - update
- apiGroups:
  - ""
  resources:
  - configmaps
  - events
  - secrets
  verbs:
  - create
- apiGroups:
  - ""
  resourceNames:
  - pabal-signing-key
  resources:
  - secrets
  verbs:
  - get
  - update
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - update
  - watch
