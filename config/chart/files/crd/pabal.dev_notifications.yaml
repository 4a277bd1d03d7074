---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: notifications.pabal.dev
spec:
  group: pabal.dev
  names:
    categories:
    - pabal
    kind: Notification
    listKind: NotificationList
    plural: notifications
    shortNames:
    - notif
    singular: notification
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.type
      name: Type
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.reason
      name: Reason
      type: string
    - jsonPath: .status.audience
      name: Audience
      type: integer
    - jsonPath: .status.handled
      name: Handled
      type: integer
    - jsonPath: .status.held
      name: Held
      type: integer
    - jsonPath: .status.sent
      name: Sent
      type: integer
    - jsonPath: .status.failed
      name: Failed
      type: integer
    - jsonPath: .status.leftOut
      name: Left Out
      type: integer
    - jsonPath: .status.message
      name: Message
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Notification is one event that people should hear of. Its NotificationType and
          each person's preferences decide whether, when and by what. It needs Postgres.
          Its spec is frozen after creation, except suspend, cancel and ttlAfterFinished.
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
            description: spec is what happened, and who should hear of it.
            properties:
              actor:
                description: actor is who caused it. Templates get it as `actor`,
                  and digests count each once.
                properties:
                  id:
                    description: id tells actors apart. The default is the name.
                    maxLength: 255
                    type: string
                  name:
                    description: name is what a template shows.
                    maxLength: 255
                    type: string
                type: object
              cancel:
                description: cancel stops whatever has not been sent. It may be set
                  later, and cannot be unset.
                type: boolean
              expiresAt:
                description: |-
                  expiresAt is when to give up on whatever has not been sent. By default, what
                  is held never expires, and a delivery does 72 hours after it is due.
                format: date-time
                pattern: ^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-5][0-9](\.[0-9]+)?(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$
                type: string
              idempotencyKey:
                description: idempotencyKey makes later Notifications with the same
                  key in this namespace end as Duplicate.
                maxLength: 255
                type: string
              sendAt:
                description: sendAt is the earliest time to begin. The default is
                  now.
                format: date-time
                pattern: ^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-5][0-9](\.[0-9]+)?(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$
                type: string
              suspend:
                description: suspend holds whatever has not been sent, until it is
                  unset.
                type: boolean
              to:
                description: to is who should hear of it.
                properties:
                  except:
                    description: except lists the ids of subscribers to pass over,
                      such as the actor's.
                    items:
                      maxLength: 255
                      type: string
                    maxItems: 1000
                    type: array
                    x-kubernetes-list-type: atomic
                  subscribers:
                    description: subscribers lists their ids. One that is named twice
                      hears once.
                    items:
                      maxLength: 255
                      minLength: 1
                      type: string
                    maxItems: 1000
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: atomic
                  topic:
                    description: topic stands for its subscribers. Whoever follows
                      it from start to end hears exactly once.
                    maxLength: 255
                    minLength: 1
                    type: string
                type: object
                x-kubernetes-validations:
                - message: set subscribers or topic, but not both
                  rule: has(self.subscribers) != has(self.topic)
              ttlAfterFinished:
                description: ttlAfterFinished is how long the object stays once it
                  has ended. The default is 24h.
                format: duration
                pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,3}$
                type: string
              type:
                description: type names a NotificationType in this namespace. The
                  notification waits until it exists.
                maxLength: 63
                minLength: 1
                type: string
              variables:
                description: |-
                  variables are the template's values, and may take 64 KiB. In YAML, quote
                  numbers that have a leading zero or plus, or more than 15 digits.
                type: object
                x-kubernetes-preserve-unknown-fields: true
            required:
            - to
            - type
            type: object
            x-kubernetes-validations:
            - message: 'the spec is frozen once created, and cancel cannot be undone:
                set cancel to true and create another object under a new name'
              rule: 'self == oldSelf || (self.type == oldSelf.type && self.to == oldSelf.to
                && (has(self.actor) ? has(oldSelf.actor) && self.actor == oldSelf.actor
                : !has(oldSelf.actor)) && (has(self.variables) ? has(oldSelf.variables)
                && self.variables == oldSelf.variables : !has(oldSelf.variables))
                && (has(self.sendAt) ? has(oldSelf.sendAt) && self.sendAt == oldSelf.sendAt
                : !has(oldSelf.sendAt)) && (has(self.expiresAt) ? has(oldSelf.expiresAt)
                && self.expiresAt == oldSelf.expiresAt : !has(oldSelf.expiresAt))
                && (has(self.idempotencyKey) ? self.idempotencyKey : "") == (has(oldSelf.idempotencyKey)
                ? oldSelf.idempotencyKey : "") && (has(self.cancel) && self.cancel
                || !has(oldSelf.cancel) || !oldSelf.cancel))'
            - message: set expiresAt later than sendAt
              rule: '!has(self.sendAt) || !has(self.expiresAt) || self.sendAt < self.expiresAt'
          status:
            default: {}
            description: status is how far it has come.
            properties:
              audience:
                description: audience is how many subscribers it is for. A topic's
                  is an estimate until all are handled.
                format: int32
                type: integer
              conditions:
                description: conditions hold Ready and, where they apply, Stalled
                  and Drained.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              failed:
                description: failed deliveries have ended any other way.
                format: int32
                type: integer
              finishedAt:
                description: finishedAt is when nothing was left open.
                format: date-time
                type: string
              handled:
                description: handled is how many of them have been decided on.
                format: int32
                type: integer
              held:
                description: held counts, by subscriber and channel, what waits for
                  a digest, quiet hours or a cap.
                format: int32
                type: integer
              leftOut:
                description: leftOut counts, by subscriber and channel, what was never
                  to be sent. History says why.
                format: int32
                type: integer
              message:
                description: message says the reason in a sentence.
                type: string
              observedGeneration:
                default: -1
                description: |-
                  observedGeneration is the generation that the status describes, or -1
                  before the operator has seen the object.
                format: int64
                type: integer
              pending:
                description: pending deliveries wait to be sent.
                format: int32
                type: integer
              phase:
                default: PENDING
                description: |-
                  phase becomes SENT when nothing is left open and at least one delivery was
                  sent, and FAILED when none was.
                enum:
                - PENDING
                - SENDING
                - SENT
                - FAILED
                type: string
              reason:
                description: reason is why it waits, or why nothing was sent.
                type: string
              sending:
                description: sending deliveries are with a vendor, or wait for its
                  report.
                format: int32
                type: integer
              sent:
                description: sent deliveries were accepted or delivered.
                format: int32
                type: integer
            type: object
        required:
        - spec
        type: object
    selectableFields:
    - jsonPath: .status.phase
    served: true
    storage: true
    subresources:
      status: {}
