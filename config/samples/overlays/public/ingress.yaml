apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: pabal-public}
spec:
  tls:
  - {hosts: [pabal.example.com], secretName: pabal-public-tls}
  rules:
  - host: pabal.example.com
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service:
            name: pabal-public
            port: {name: public}
