# Bounds what one namespace can put into etcd through the Kubernetes API, which the operator cannot refuse.
# Finished objects count until their ttlAfterFinished is over, and so do those that the operator creates.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: pabal
spec:
  hard:
    count/messages.pabal.dev: "20000"
    count/messagebatches.pabal.dev: "5000"
    count/notifications.pabal.dev: "20000"
    count/historyqueries.pabal.dev: "100"
    count/messagetemplates.pabal.dev: "500"
    count/notificationtypes.pabal.dev: "500"
    count/channelproviders.pabal.dev: "50"
    count/messagesources.pabal.dev: "20"
