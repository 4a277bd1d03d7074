apiVersion: apps/v1
kind: Deployment
metadata:
  name: pabal
  {{- include "pabal.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: { {{- include "pabal.selector" . -}} }
  template:
    metadata:
      labels: {{ merge (include "pabal.selector" . | fromYaml) .Values.podLabels | toJson }}
      {{- with .Values.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      serviceAccountName: pabal-operator
      enableServiceLinks: false
      # Sends in flight are finished and recorded first, and a provider's timeout may be 5m.
      terminationGracePeriodSeconds: 360
      {{- range $field := list "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $field }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
      {{- range . }}
      - name: {{ quote . }}
      {{- end }}
      {{- end }}
      {{- with .Values.spreadOver }}
      topologySpreadConstraints:
      {{- range . }}
      - topologyKey: {{ quote . }}
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels: { {{- include "pabal.selector" $ -}} }
        matchLabelKeys: [pod-template-hash]
      {{- end }}
      {{- end }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: operator
        {{- with .Values.image }}
        image: "{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}"
        imagePullPolicy: {{ .pullPolicy }}
        {{- end }}
        args:
        - operator
        - --namespace=$(POD_NAMESPACE)
        - --api-address=:8080
        - --health-address=:8081
        - --public-address=:8082
        - --metrics-address=:8443
        {{- include "pabal.flags" . | trim | nindent 8 }}
        env:
        - name: POD_NAMESPACE
          valueFrom:
            fieldRef: {fieldPath: metadata.namespace}
        - name: GOMEMLIMIT
          valueFrom:
            resourceFieldRef: {resource: limits.memory, divisor: "1"}
        {{- with .Values.database }}
        - name: PABAL_DATABASE_URL
          valueFrom:
            secretKeyRef: {name: {{ .secretName | default "pabal-database" | quote }}, key: {{ quote .secretKey }}, optional: {{ not .secretName }}}
        {{- end }}
        {{- if .Values.oidc.secretName }}
        - name: PABAL_OIDC_CLIENT_SECRET
          valueFrom:
            secretKeyRef: {name: {{ quote .Values.oidc.secretName }}, key: {{ quote .Values.oidc.secretKey }}}
        {{- end }}
        {{- range .Values.extraEnv }}
        - {{ toJson . }}
        {{- end }}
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
        resources: {{ toJson .Values.resources }}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        {{- $mounts := .Values.extraVolumeMounts }}
        {{- $volumes := .Values.extraVolumes }}
        {{- with .Values.api.tlsSecretName }}
        {{- $mounts = append $mounts (dict "name" "tls" "mountPath" "/etc/pabal/tls" "readOnly" true) }}
        {{- $volumes = append $volumes (dict "name" "tls" "secret" (dict "secretName" .)) }}
        {{- end }}
        {{- with $mounts }}
        volumeMounts: {{ toJson . }}
        {{- end }}
      {{- with $volumes }}
      volumes: {{ toJson . }}
      {{- end }}
{{- include "pabal.documents" (list $ "disruption_budget.yaml") }}
