{{/* Names are fixed: the CRDs, and so the installation, are one to a cluster. */}}
{{- define "pabal.selector" -}}
app.kubernetes.io/name: pabal
{{- end }}

{{- define "pabal.metadata" -}}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "pabal.selector" . | nindent 2 }}
  app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* The objects in some of the chart's copies of config/, moved to the release's namespace. It takes (list $ pattern). */}}
{{- define "pabal.copies" -}}
{{- $root := first . }}
{{- range $path, $_ := $root.Files.Glob (printf "files/%s" (last .)) }}
{{- $text := $root.Files.Get $path | replace "\r\n" "\n" | replace "namespace: pabal-system" (printf "namespace: %q" $root.Release.Namespace) }}
{{- range $text | trimPrefix "---\n" | splitList "\n---\n" }}
- {{ fromYaml . | toJson }}
{{- end }}
{{- end }}
{{- end }}

{{/* The same, as documents. */}}
{{- define "pabal.documents" -}}
{{- range include "pabal.copies" . | fromYamlArray }}
---
{{ toYaml . }}
{{- end }}
{{- end }}

{{/* Every namespace that is served, as a JSON list. It is empty if all are. */}}
{{- define "pabal.watched" -}}
{{- if .Values.watchNamespaces }}{{ append .Values.watchNamespaces .Release.Namespace | uniq | sortAlpha | toJson }}{{ else }}[]{{ end }}
{{- end }}

{{- define "pabal.publicURL" -}}
{{- $host := .Values.public.ingress.host | default .Values.public.httpRoute.host }}
{{- .Values.public.url | default (and $host (printf "https://%s" $host)) }}
{{- end }}

{{/* The flags that have a value. The others keep the operator's own defaults. */}}
{{- define "pabal.flags" -}}
{{- $tls := .Values.api.tlsSecretName }}
{{- $flags := dict
  "watch-namespaces" (join "," .Values.watchNamespaces)
  "shards" (and (gt (int .Values.shards) 1) (int .Values.shards))
  "default-region" .Values.defaultRegion
  "allow-destinations" (join "," .Values.allowDestinations)
  "store-budget" .Values.storeBudget
  "history-retention" .Values.database.historyRetention
  "public-url" (include "pabal.publicURL" .)
  "api-url" .Values.api.url
  "api-tls-cert-file" (and $tls "/etc/pabal/tls/tls.crt")
  "api-tls-key-file" (and $tls "/etc/pabal/tls/tls.key")
  "api-trust-network" .Values.api.trustNetwork
  "oidc-issuer-url" .Values.oidc.issuerURL
  "oidc-client-id" .Values.oidc.clientID
  "oidc-scopes" (join "," .Values.oidc.scopes)
  "oidc-username-claim" .Values.oidc.usernameClaim
  "oidc-username-prefix" .Values.oidc.usernamePrefix
  "oidc-groups-claim" .Values.oidc.groupsClaim
  "oidc-groups-prefix" .Values.oidc.groupsPrefix
}}
{{- range $name, $value := $flags }}
{{- if $value }}
- {{ printf "--%s=%v" $name $value | quote }}
{{- end }}
{{- end }}
{{- range .Values.extraArgs }}
- {{ quote . }}
{{- end }}
{{- end }}
