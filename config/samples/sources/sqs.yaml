apiVersion: v1
kind: Secret
metadata:
  name: sqs
  labels:
    pabal.dev/credentials: "true"
stringData:
  accessKeyID: AKIA_REPLACE_ME_0000
  secretAccessKey: REPLACE_ME
---
apiVersion: pabal.dev/v1alpha1
kind: MessageSource
metadata:
  name: sqs
spec:
  secretRef:
    name: sqs
  sqs:
    queueURL: https://sqs.ap-northeast-2.amazonaws.com/123456789012/notifications
    region: ap-northeast-2
    deadLetterQueueURL: https://sqs.ap-northeast-2.amazonaws.com/123456789012/notifications-dead
