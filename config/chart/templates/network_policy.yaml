{{- with .Values.networkPolicy }}
{{- if .enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: pabal
  {{- include "pabal.metadata" $ | nindent 2 }}
spec:
  podSelector:
    matchLabels: { {{- include "pabal.selector" $ -}} }
  policyTypes: [Ingress{{ if .egress }}, Egress{{ end }}]
  ingress:
  {{- range $port := list "public" "api" "metrics" }}
  - ports: [{port: {{ $port }}}]
    {{- with get $.Values.networkPolicy (print $port "From") }}
    from: {{ toJson . }}
    {{- end }}
  {{- end }}
  {{- with .egress }}
  egress: {{ toJson . }}
  {{- end }}
{{- end }}
{{- end }}
