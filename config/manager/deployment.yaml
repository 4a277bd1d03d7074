apiVersion: apps/v1
kind: Deployment
metadata:
  name: pabal
  namespace: pabal-system
  labels: {app.kubernetes.io/name: pabal}
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {app.kubernetes.io/name: pabal}
  template:
    metadata:
      labels: {app.kubernetes.io/name: pabal}
    spec:
      serviceAccountName: pabal-operator
      enableServiceLinks: false
      # Sends in flight are finished and recorded first, and a provider's timeout may be 5m.
      terminationGracePeriodSeconds: 360
      nodeSelector: {kubernetes.io/os: linux}
      topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels: {app.kubernetes.io/name: pabal}
        matchLabelKeys: [pod-template-hash]
      - topologyKey: topology.kubernetes.io/zone
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels: {app.kubernetes.io/name: pabal}
        matchLabelKeys: [pod-template-hash]
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: operator
        image: pabal:dev
        imagePullPolicy: IfNotPresent
        args:
        - operator
        - --namespace=$(POD_NAMESPACE)
        - --api-address=:8080
        - --health-address=:8081
        - --public-address=:8082
        - --metrics-address=:8443
        env:
        - name: POD_NAMESPACE
          valueFrom:
            fieldRef: {fieldPath: metadata.namespace}
        - name: GOMEMLIMIT
          valueFrom:
            resourceFieldRef: {resource: limits.memory, divisor: "1"}
        - name: PABAL_DATABASE_URL
          valueFrom:
            secretKeyRef: {name: pabal-database, key: url, optional: true}
        ports:
        - {name: api, containerPort: 8080}
        - {name: health, containerPort: 8081}
        - {name: public, containerPort: 8082}
        - {name: metrics, containerPort: 8443}
        startupProbe:
          httpGet: {path: /healthz, port: health}
          periodSeconds: 2
          failureThreshold: 150
        livenessProbe:
          httpGet: {path: /healthz, port: health}
          timeoutSeconds: 5
          failureThreshold: 6
        readinessProbe:
          httpGet: {path: /readyz, port: health}
          periodSeconds: 5
          timeoutSeconds: 5
        lifecycle:
          # Requests go on arriving until every node has dropped the endpoint.
          preStop:
            sleep: {seconds: 5}
        resources:
          requests: {cpu: 100m, memory: 256Mi}
          limits: {memory: 2Gi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
