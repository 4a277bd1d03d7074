{{- include "pabal.documents" (list $ "rbac/{role,api_finder}.yaml") }}
{{- if .Values.userRoles }}
{{- include "pabal.documents" (list $ "rbac/user_roles.yaml") }}
{{- end }}

{{- $watched := include "pabal.watched" . | fromJsonArray }}
{{- range $object := include "pabal.copies" (list $ "rbac/service_account.yaml") | fromYamlArray }}
{{- if and (eq .kind "ServiceAccount") $.Values.serviceAccountAnnotations }}
{{- $_ := set .metadata "annotations" $.Values.serviceAccountAnnotations }}
{{- end }}
{{- if and $watched (eq .kind "ClusterRoleBinding") (eq .metadata.name "pabal-operator") }}
{{- range $watched }}
---
{{ merge (dict "kind" "RoleBinding" "metadata" (dict "name" "pabal-operator-watch" "namespace" .)) $object | toYaml }}
{{- end }}
{{- else }}
---
{{ toYaml . }}
{{- end }}
{{- end }}
