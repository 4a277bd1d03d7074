apiVersion: v1
kind: Service
metadata:
  name: pabal
  {{- include "pabal.metadata" . | nindent 2 }}
spec:
  selector: { {{- include "pabal.selector" . -}} }
  ports:
  - {name: api, port: 8080, targetPort: api}
  - {name: metrics, port: 8443, targetPort: metrics}
---
# The public address has a Service of its own, so that exposing it exposes nothing else.
apiVersion: v1
kind: Service
metadata:
  name: pabal-public
  {{- include "pabal.metadata" . | nindent 2 }}
  {{- with .Values.public.service.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  type: {{ .Values.public.service.type }}
  selector: { {{- include "pabal.selector" . -}} }
  ports:
  - {name: public, port: 8082, targetPort: public}
