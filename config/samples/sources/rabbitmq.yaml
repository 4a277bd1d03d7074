apiVersion: v1
kind: Secret
metadata:
  name: rabbitmq
  labels:
    pabal.dev/credentials: "true"
stringData:
  username: pabal
  password: REPLACE_ME
---
apiVersion: pabal.dev/v1alpha1
kind: MessageSource
metadata:
  name: rabbitmq
spec:
  secretRef:
    name: rabbitmq
  rabbitmq:
    url: amqps://rabbitmq.example.com:5671/shop
    queue: notifications
    deadLetterQueue: notifications.dead
