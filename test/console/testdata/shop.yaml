apiVersion: pabal.dev/v1alpha1
kind: ChannelProvider
metadata: {name: mail, namespace: shop}
spec: {channels: [email], sandbox: {outcome: Delivered}, rateLimit: {perSecond: 500}}
---
apiVersion: pabal.dev/v1alpha1
kind: ChannelProvider
metadata: {name: kakao, namespace: shop}
spec: {channels: [alimtalk], sandbox: {outcome: Rejected}}
---
apiVersion: pabal.dev/v1alpha1
kind: ChannelProvider
metadata: {name: sms-primary, namespace: shop}
spec: {channels: [sms], sandbox: {outcome: Undelivered, reportAfter: 1s}}
---
apiVersion: pabal.dev/v1alpha1
kind: ChannelProvider
metadata: {name: sms-backup, namespace: shop}
spec: {channels: [sms], order: 1, sandbox: {}}
---
apiVersion: pabal.dev/v1alpha1
kind: ChannelProvider
metadata: {name: sms-slow, namespace: shop}
spec: {channels: [sms], order: 2, sandbox: {}, rateLimit: {perSecond: 4}}
---
apiVersion: pabal.dev/v1alpha1
kind: ChannelProvider
metadata: {name: app-push, namespace: shop}
spec: {channels: [push], secretRef: {name: firebase}, fcm: {}}
---
apiVersion: pabal.dev/v1alpha1
kind: MessageTemplate
metadata: {name: order-shipped, namespace: shop}
spec:
  defaultLocale: en
  variables: [name, order, total]
  variants:
  - channel: email
    subject: Order {{ order }} is on its way
    html: |
      <div style="font: 15px/1.6 sans-serif; color: #222; padding: 16px 20px">
        <h2 style="margin: 0 0 8px">Good news, {{ name }}</h2>
        <p>Order {{ order }} has left our warehouse, and should be with you tomorrow.</p>
        <a href="https://shop.example.com/orders/{{ order }}"
           style="display: inline-block; padding: 9px 18px; border-radius: 8px; background: #111; color: #fff; text-decoration: none">Track it</a>
      </div>
  - {channel: email, locale: ko, subject: "주문 {{ order }} 상품이 출발했습니다", body: "{{ name }}님, 내일 도착할 예정입니다."}
  - channel: alimtalk
    locale: ko
    body: "{{ name }}님, 주문 {{ order }} 상품이 출발했습니다.\n\n결제 금액: {{ total }}원"
    alimtalk: {codes: {kakao: SHIP_01}, buttons: [{name: 배송 조회, type: WL, mobileURL: "https://shop.example.com/orders"}]}
  - {channel: sms, locale: ko, body: "[상점] {{ name }}님, 주문 {{ order }} 상품이 출발했습니다. 내일 도착할 예정입니다."}
---
apiVersion: pabal.dev/v1alpha1
kind: MessageTemplate
metadata: {name: comment, namespace: shop}
spec:
  defaultLocale: en
  variants:
  - {channel: push, subject: New comment, body: "{{ actor.name }} commented on your review"}
  - {channel: email, subject: New comment, body: "{{ actor.name }} commented on your review"}
---
apiVersion: pabal.dev/v1alpha1
kind: MessageTemplate
metadata: {name: restock, namespace: shop}
spec:
  defaultLocale: en
  variants:
  - {channel: email, subject: Back in stock, body: What you wished for is back.}
---
apiVersion: pabal.dev/v1alpha1
kind: NotificationType
metadata: {name: comment, namespace: shop}
spec: {template: comment, channels: [push, email], digest: {window: 1h}}
---
apiVersion: pabal.dev/v1alpha1
kind: NotificationType
metadata: {name: restock, namespace: shop}
spec: {template: restock, channels: [email], purpose: marketing}
