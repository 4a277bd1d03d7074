# Roles for the services and people who use Pabal. Bind one with a RoleBinding,
# so that it holds in one namespace. docs/rest.md says what each right allows.
#
# Through the Kubernetes API, whoever may get messages or batches reads the text
# of those that exist, and whoever may patch them can also unsuspend a batch or
# release a Restored object.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: pabal-sender
rules:
- apiGroups: [pabal.dev]
  resources: [messages, messagebatches, notifications]
  verbs: [create, get, list, watch, patch]
- apiGroups: [pabal.dev]
  resources: [messagetemplates, notificationtypes]
  verbs: [get, list, watch]
# These exist only in the REST API. A service keeps its own users' records.
- apiGroups: [pabal.dev]
  resources: [subscribers, topics]
  verbs: [get, list, update, delete]
- apiGroups: [pabal.dev]
  resources: [subscribertokens]
  verbs: [create]
- apiGroups: [pabal.dev]
  resources: [suppressions]
  verbs: [get, update]
---
# Support finds and cancels messages, and cannot create any. It does read their
# text, and can let held ones go.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: pabal-support
rules:
- apiGroups: [pabal.dev]
  resources: [messages, messagebatches, notifications]
  verbs: [get, list, watch, patch]
- apiGroups: [pabal.dev]
  resources: [messagetemplates, notificationtypes, channelproviders, messagesources]
  verbs: [get, list, watch]
- apiGroups: [pabal.dev]
  resources: [subscribers, topics, suppressions, stats]
  verbs: [get, list]
# The same search: history over REST, and historyqueries through a kubeconfig.
- apiGroups: [pabal.dev]
  resources: [history]
  verbs: [list]
- apiGroups: [pabal.dev]
  resources: [historyqueries]
  verbs: [create, get, list, watch, delete]
---
# Only the operator writes a status, and Secrets take a role of their own.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: pabal-admin
rules:
- apiGroups: [pabal.dev]
  resources: [messages, messagebatches, notifications, messagetemplates, notificationtypes, channelproviders, messagesources, historyqueries]
  verbs: [create, get, list, watch, update, patch, delete, deletecollection]
- apiGroups: [pabal.dev]
  resources: [subscribers, subscribertokens, topics, suppressions, stats]
  verbs: [create, get, list, update, delete]
- apiGroups: [pabal.dev]
  resources: [history]
  verbs: [list]
