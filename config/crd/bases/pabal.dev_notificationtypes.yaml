---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: notificationtypes.pabal.dev
spec:
  group: pabal.dev
  names:
    categories:
    - pabal
    kind: NotificationType
    listKind: NotificationTypeList
    plural: notificationtypes
    shortNames:
    - nt
    singular: notificationtype
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.channels
      name: Channels
      type: string
    - jsonPath: .spec.purpose
      name: Purpose
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].message
      name: Status
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          NotificationType says how one kind of event reaches people. Subscribers set
          their preferences by its name, which is also its deliveries' category.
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
            description: spec holds the template, the channels and the rules.
            properties:
              caps:
                description: |-
                  caps limit what a subscriber gets on a channel, counted over all types. The
                  overflow waits, and is merged where one message can show it all. Push has 20 an hour unless it is listed.
                items:
                  description: Cap is the most that a subscriber gets on a channel
                    in any stretch of time.
                  properties:
                    channel:
                      description: channel is the medium that is limited.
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
                      x-kubernetes-validations:
                      - message: the inbox is never held, so it has no cap
                        rule: self != 'inapp'
                    limit:
                      description: limit counts a message to several devices once.
                      format: int32
                      maximum: 1000
                      minimum: 1
                      type: integer
                    per:
                      description: per is the stretch of time.
                      format: duration
                      pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,3}$
                      type: string
                      x-kubernetes-validations:
                      - message: set per between 1s and 744h
                        rule: self >= duration('1s') && self <= duration('744h')
                  required:
                  - channel
                  - limit
                  - per
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
              channels:
                description: channels are those that are used unless a subscriber
                  prefers otherwise.
                items:
                  description: Channel is the medium that carries a message.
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
                maxItems: 8
                minItems: 1
                type: array
                x-kubernetes-list-type: set
              defaultTimezone:
                description: defaultTimezone is the zone of a subscriber who has none,
                  such as Asia/Seoul. The default is UTC.
                maxLength: 64
                type: string
              description:
                description: description is what subscribers see on their preferences
                  page. The default is the name.
                maxLength: 200
                type: string
              digest:
                description: digest gathers a subscriber's events into one message.
                properties:
                  groupBy:
                    description: groupBy names the variables whose values must be
                      equal for events to share a digest.
                    items:
                      maxLength: 100
                      type: string
                    maxItems: 8
                    type: array
                    x-kubernetes-list-type: set
                  window:
                    description: window is how long to gather, from the first event.
                    format: duration
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,3}$
                    type: string
                    x-kubernetes-validations:
                    - message: set window between 1s and 744h
                      rule: self >= duration('1s') && self <= duration('744h')
                required:
                - window
                type: object
              priority:
                description: |-
                  priority is that of its deliveries. critical skips quiet hours, digests and
                  caps, and high is never digested. The default is normal.
                enum:
                - critical
                - high
                - normal
                - low
                type: string
              purpose:
                description: |-
                  purpose is mandatory, which ignores preferences; service, the default; or
                  marketing, which needs consent.
                enum:
                - mandatory
                - service
                - marketing
                type: string
              sendWindow:
                description: sendWindow is the only time of day at which to send,
                  in the subscriber's zone.
                properties:
                  end:
                    description: end is the first minute after it.
                    maxLength: 5
                    pattern: ^([01][0-9]|2[0-3]):[0-5][0-9]$
                    type: string
                  start:
                    description: start is the first minute, such as "22:00".
                    maxLength: 5
                    pattern: ^([01][0-9]|2[0-3]):[0-5][0-9]$
                    type: string
                required:
                - end
                - start
                type: object
                x-kubernetes-validations:
                - message: set start and end to different times
                  rule: self.start != self.end
              template:
                description: template names a MessageTemplate in this namespace.
                maxLength: 253
                minLength: 1
                type: string
              tracking:
                description: tracking counts the opens and clicks of emails. There
                  is none by default.
                properties:
                  clicks:
                    description: clicks leads the HTML's links through the operator's
                      public URL.
                    type: boolean
                  opens:
                    description: opens adds an invisible image to the HTML.
                    type: boolean
                type: object
            required:
            - channels
            - template
            type: object
          status:
            default: {}
            description: status says whether the template serves every channel.
            properties:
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
              observedGeneration:
                default: -1
                description: |-
                  observedGeneration is the generation that the status describes, or -1
                  before the operator has seen the object.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name is also a category, so it may have 63 characters
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources:
      status: {}
