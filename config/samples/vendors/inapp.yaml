# With a database, the inapp channel works without this. Write it to suspend or
# pace a namespace's in-app messages, or to see their counts in its status.
apiVersion: pabal.dev/v1alpha1
kind: ChannelProvider
metadata:
  name: inbox
spec:
  channels: [inapp]
  inapp: {}
---
apiVersion: pabal.dev/v1alpha1
kind: Message
metadata:
  name: inapp-hello
spec:
  channel: inapp
  to: u1 # A subscriber's id.
  content:
    subject: Your order has shipped
    body: It arrives on Thursday.
    url: /orders/1234
