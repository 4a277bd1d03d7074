{{- /* As templates they are upgraded, which those in a chart's crds folder never are. Deleting one would delete its objects. */}}
{{- if .Values.crds }}
{{- $keep := dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Prune=false,Delete=false" }}
{{- range include "pabal.copies" (list $ "crd/*") | fromYamlArray }}
---
{{ merge . (dict "metadata" (dict "annotations" $keep)) | toYaml }}
{{- end }}
{{- end }}
