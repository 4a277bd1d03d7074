{{- with .Values.monitoring }}
{{- $labelled := dict "metadata" (dict "labels" .labels) }}
{{- if .serviceMonitor }}
{{- include "pabal.documents" (list $ "monitoring/reader.yaml") }}
{{- end }}
{{- range $file, $wanted := dict "service_monitor" .serviceMonitor "rules" .rules }}
{{- if $wanted }}
{{- range include "pabal.copies" (list $ (printf "monitoring/%s.yaml" $file)) | fromYamlArray }}
---
{{ merge . $labelled | toYaml }}
{{- end }}
{{- end }}
{{- end }}
{{- if .dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: pabal-dashboard
  namespace: {{ quote $.Release.Namespace }}
  labels: {{ merge (include "pabal.selector" $ | fromYaml) .labels (dict "grafana_dashboard" "1") | toJson }}
data:
  pabal.json: {{ $.Files.Get "files/monitoring/dashboard.json" | toJson }}
{{- end }}
{{- end }}
