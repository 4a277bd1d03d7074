---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: historyqueries.pabal.dev
spec:
  group: pabal.dev
  names:
    kind: HistoryQuery
    listKind: HistoryQueryList
    plural: historyqueries
    singular: historyquery
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          HistoryQuery asks the operator for one page of a namespace's deliveries, live or
          archived. It is how `pabal history` reaches the archive through any kubeconfig.
          The operator answers in the status, and deletes the query a minute later.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: spec is the question.
            properties:
              after:
                description: after is the `next` of the page before.
                maxLength: 255
                type: string
              category:
                description: category is the spec's.
                maxLength: 63
                type: string
              channel:
                description: channel is the one that the delivery is on, or ended
                  on.
                enum:
                - email
                - sms
                - alimtalk
                - push
                - webpush
                - inapp
                - chat
                - webhook
                type: string
              id:
                description: id is a Message's name, <batch>:<index>, or a batch's
                  name for all of its entries.
                maxLength: 257
                type: string
              key:
                description: key is an idempotency key.
                maxLength: 255
                type: string
              limit:
                description: limit is the most deliveries on the page. The default
                  is 50.
                format: int32
                maximum: 1000
                minimum: 1
                type: integer
              phase:
                description: phase is the status's.
                enum:
                - PENDING
                - SENDING
                - SENT
                - FAILED
                type: string
              providerMessageID:
                description: providerMessageID is a vendor's id for any of the attempts.
                maxLength: 255
                type: string
              since:
                description: since is the earliest time of registration.
                format: date-time
                pattern: ^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-5][0-9](\.[0-9]+)?(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$
                type: string
              subscriber:
                description: subscriber is a subscriber's id. It also finds what is
                  held, and where the person was left out.
                maxLength: 255
                type: string
              to:
                description: to is an address, in any spelling.
                maxLength: 4096
                type: string
              until:
                description: until is the time of registration that the deliveries
                  are before.
                format: date-time
                pattern: ^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-5][0-9](\.[0-9]+)?(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$
                type: string
            type: object
            x-kubernetes-validations:
            - message: 'a query is answered once: create another'
              rule: self == oldSelf
          status:
            description: status is the answer.
            properties:
              error:
                description: error says why there is no page.
                type: string
              pageGzip:
                description: pageGzip is a DeliveryPage as JSON, compressed with gzip.
                format: byte
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
