{{- with .Values.public.ingress }}
{{- if .host }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: pabal-public
  {{- include "pabal.metadata" $ | nindent 2 }}
  {{- with .annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  tls:
  - hosts: [{{ quote .host }}]
    {{- with .tlsSecretName }}
    secretName: {{ quote . }}
    {{- end }}
  rules:
  - host: {{ quote .host }}
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service:
            name: pabal-public
            port: {name: public}
{{- end }}
{{- end }}
{{- with .Values.public.httpRoute }}
{{- if .host }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: pabal-public
  {{- include "pabal.metadata" $ | nindent 2 }}
spec:
  parentRefs: {{ toJson .parentRefs }}
  hostnames: [{{ quote .host }}]
  rules:
  - backendRefs:
    - {name: pabal-public, port: 8082}
{{- end }}
{{- end }}
