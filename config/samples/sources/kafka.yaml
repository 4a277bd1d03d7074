apiVersion: v1
kind: Secret
metadata:
  name: kafka
  labels:
    pabal.dev/credentials: "true"
stringData:
  username: pabal
  password: REPLACE_ME
---
apiVersion: pabal.dev/v1alpha1
kind: MessageSource
metadata:
  name: kafka
spec:
  secretRef:
    name: kafka
  kafka:
    brokers: ["kafka.example.com:9093"]
    topic: notifications
    group: pabal
    sasl: SCRAM-SHA-512
    deadLetterTopic: notifications.dead
