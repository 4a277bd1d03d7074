apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- bases/pabal.dev_channelproviders.yaml
- bases/pabal.dev_historyqueries.yaml
- bases/pabal.dev_messagebatches.yaml
- bases/pabal.dev_messages.yaml
- bases/pabal.dev_messagesources.yaml
- bases/pabal.dev_messagetemplates.yaml
- bases/pabal.dev_notifications.yaml
- bases/pabal.dev_notificationtypes.yaml
