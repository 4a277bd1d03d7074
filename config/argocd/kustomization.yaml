# The keys to merge into Argo CD's own ConfigMap. See docs/install.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
- name: argocd-cm
  options: {disableNameSuffixHash: true}
  files:
  - resource.customizations.health.pabal.dev_ChannelProvider=configuration.lua
  - resource.customizations.health.pabal.dev_MessageSource=configuration.lua
  - resource.customizations.health.pabal.dev_MessageTemplate=configuration.lua
  - resource.customizations.health.pabal.dev_NotificationType=configuration.lua
  - resource.customizations.health.pabal.dev_Message=delivery.lua
  - resource.customizations.health.pabal.dev_MessageBatch=delivery.lua
  - resource.customizations.health.pabal.dev_Notification=delivery.lua
  - resource.customizations.health.pabal.dev_HistoryQuery=query.lua
