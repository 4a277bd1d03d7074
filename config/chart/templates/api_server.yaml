{{- if .Values.flowSchema }}
{{- include "pabal.documents" (list $ "flow_schema.yaml") }}
{{- end }}
{{- if and .Values.managedFieldsPolicy (.Capabilities.APIVersions.Has "admissionregistration.k8s.io/v1/MutatingAdmissionPolicy") }}
{{- include "pabal.documents" (list $ "managed_fields.yaml") }}
{{- end }}
