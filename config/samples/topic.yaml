# One event for everybody who follows a topic. subscribers.csv has its followers.
apiVersion: pabal.dev/v1alpha1
kind: MessageTemplate
metadata:
  name: new-menu
spec:
  defaultLocale: en
  variants:
    - channel: email
      subject: The {{ season }} menu is here
      body: Hello {{ subscriber.attributes.name }}, come and try it.
    - channel: email
      locale: ko
      subject: 새 메뉴가 나왔습니다
      body: "{{ subscriber.attributes.name }}님, 새 메뉴를 만나 보세요."
---
apiVersion: pabal.dev/v1alpha1
kind: NotificationType
metadata:
  name: new-menu
spec:
  template: new-menu
  channels: [email]
---
apiVersion: pabal.dev/v1alpha1
kind: Notification
metadata:
  name: spring-menu
spec:
  type: new-menu
  to: {topic: offers}
  variables: {season: spring}
