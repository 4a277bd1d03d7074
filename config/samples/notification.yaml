# It needs Postgres, providers for push and inapp, and the people of subscribers.csv.
apiVersion: pabal.dev/v1alpha1
kind: MessageTemplate
metadata:
  name: comment
spec:
  variables: [title]
  variants:
    - channel: push
      body: "{{ actor.name }}{% if digest.others > 0 %} and {{ digest.others }} more{% endif %} commented on {{ title }}"
    - channel: inapp
      body: "{{ digest.count }} new on {{ title }}"
---
apiVersion: pabal.dev/v1alpha1
kind: NotificationType
metadata:
  name: comment
spec:
  description: Comments on posts that you follow
  template: comment
  channels: [push, inapp]
  digest:
    window: 1m
    groupBy: [post_id]
---
apiVersion: pabal.dev/v1alpha1
kind: Notification
metadata:
  name: comment-5501
spec:
  type: comment
  to:
    subscribers: [u1, u2]
  actor:
    id: u3
    name: Ada
  variables:
    post_id: 9
    title: Spring menu
