image:
  repository: pabal
  # The default is the chart's appVersion. A digest goes before a tag.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

replicas: 2
# How many parts the replicas divide the sending into. With 1, one replica sends.
shards: 1
# The only namespaces to serve, besides the release's own. They must exist. Empty means all.
watchNamespaces: []

# Where phone numbers without a country code belong, such as KR.
defaultRegion: ""
# CIDR ranges that every provider may connect to, though they are private.
allowDestinations: []
# What messages may take in etcd. The default is 512Mi.
storeBudget: ""

database:
  # The Secret that holds the PostgreSQL URL. The pods wait for one that is named here.
  # Without a name they use pabal-database if it exists when they start.
  secretName: ""
  secretKey: url
  # The default is 180d.
  historyRetention: ""

# What vendors and recipients reach: reports, tracked links, preferences and the inbox.
public:
  # The default is https:// and the host of the Ingress or HTTPRoute.
  url: ""
  service:
    type: ClusterIP
    annotations: {}
  ingress:
    host: ""
    className: ""
    tlsSecretName: ""
    annotations: {}
  httpRoute:
    host: ""
    parentRefs: []

# The REST API and the console. The chart never exposes them outside the cluster.
api:
  # Where people reach them, which OIDC needs.
  url: ""
  # A Secret of the type kubernetes.io/tls. It is reread when it changes.
  tlsSecretName: ""
  # Accept tokens for the Kubernetes API over plain HTTP, because a mesh encrypts it.
  trustNetwork: false

# Sign-in to the console. What is empty keeps the operator's default.
oidc:
  issuerURL: ""
  clientID: ""
  secretName: ""
  secretKey: clientSecret
  scopes: []
  usernameClaim: ""
  usernamePrefix: ""
  groupsClaim: ""
  groupsPrefix: ""

networkPolicy:
  enabled: true
  # Who may connect, as NetworkPolicy peers. An empty list lets anybody in.
  publicFrom: []
  apiFrom: [{namespaceSelector: {}}]
  metricsFrom: [{namespaceSelector: {}}]
  # Egress rules. With any, allow DNS, the API server, PostgreSQL, brokers and every vendor.
  egress: []

# These need the Prometheus Operator's CRDs, or Grafana's sidecar. The labels are for their selectors.
monitoring:
  serviceMonitor: false
  rules: false
  dashboard: false
  labels: {}

# The CRDs are upgraded with the release, and stay when it is uninstalled.
crds: true
# The ClusterRoles pabal-sender, pabal-support and pabal-admin.
userRoles: true
# Keeps the renewal of Leases out of the queue of the operator's other requests.
flowSchema: true
# Makes each write cheaper. It is installed only where the cluster has MutatingAdmissionPolicy.
managedFieldsPolicy: true

resources:
  requests: {cpu: 100m, memory: 256Mi}
  limits: {memory: 2Gi}
priorityClassName: ""
nodeSelector: {kubernetes.io/os: linux}
tolerations: []
affinity: {}
# The replicas are spread over each of these, where they can be.
spreadOver: [kubernetes.io/hostname, topology.kubernetes.io/zone]
podLabels: {}
podAnnotations: {}
serviceAccountAnnotations: {}

extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
