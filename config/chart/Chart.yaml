apiVersion: v2
name: pabal
description: A company's one notification service, as a Kubernetes operator
type: application
version: 0.1.0
appVersion: dev
kubeVersion: ">= 1.32.0-0"
