---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: messagesources.pabal.dev
spec:
  group: pabal.dev
  names:
    categories:
    - pabal
    kind: MessageSource
    listKind: MessageSourceList
    plural: messagesources
    shortNames:
    - source
    singular: messagesource
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.broker
      name: Broker
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.lag
      name: Lag
      type: integer
    - jsonPath: .status.accepted
      name: Accepted
      type: integer
    - jsonPath: .status.rejected
      name: Rejected
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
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
          MessageSource is a broker's topic or queue whose records are sent in its namespace.
          A record is the spec of a Message or a Notification in JSON, bare or in a
          CloudEvent. It is acknowledged only once it is stored.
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
            description: spec says where the records are.
            properties:
              kafka:
                description: kafka reads a topic as a member of a consumer group.
                properties:
                  brokers:
                    description: brokers lists some of the cluster's brokers, as host:port.
                    items:
                      maxLength: 260
                      type: string
                      x-kubernetes-validations:
                      - message: give each broker as host:port
                        rule: self.matches('^[^/@, ]+:[0-9]+$')
                    maxItems: 16
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: atomic
                  deadLetterTopic:
                    description: deadLetterTopic takes the records that cannot be
                      sent. By default each is kept as a FAILED delivery.
                    maxLength: 249
                    pattern: ^[A-Za-z0-9._-]+$
                    type: string
                  group:
                    description: group is the consumer group. The default is pabal.<namespace>.<name>.
                    maxLength: 255
                    type: string
                  sasl:
                    description: sasl is the mechanism by which to log in with the
                      Secret's username and password.
                    enum:
                    - PLAIN
                    - SCRAM-SHA-256
                    - SCRAM-SHA-512
                    type: string
                  tls:
                    description: tls says whether to connect with TLS. The default
                      is true with a secretRef, and false without.
                    type: boolean
                  topic:
                    description: topic is the topic to read. A new group starts at
                      its oldest record.
                    maxLength: 249
                    pattern: ^[A-Za-z0-9._-]+$
                    type: string
                required:
                - brokers
                - topic
                type: object
                x-kubernetes-validations:
                - message: set deadLetterTopic to another topic
                  rule: '!has(self.deadLetterTopic) || self.deadLetterTopic != self.topic'
              rabbitmq:
                description: rabbitmq reads a queue over AMQP 0-9-1.
                properties:
                  deadLetterQueue:
                    description: deadLetterQueue takes the records that cannot be
                      sent. By default each is kept as a FAILED delivery.
                    maxLength: 255
                    type: string
                  queue:
                    description: queue is the queue to read, which must exist.
                    maxLength: 240
                    minLength: 1
                    type: string
                  url:
                    description: url is amqps://host:port/vhost, or amqp:// without
                      TLS. The login is in the Secret.
                    maxLength: 1024
                    type: string
                    x-kubernetes-validations:
                    - message: give amqps://host:port/vhost or amqp://host:port/vhost,
                        and put the login in the Secret
                      rule: self.matches('^amqps?://[^/@?# ]+(/[^@?# ]*)?$')
                required:
                - queue
                - url
                type: object
                x-kubernetes-validations:
                - message: set deadLetterQueue to another queue
                  rule: '!has(self.deadLetterQueue) || self.deadLetterQueue != self.queue'
              secretRef:
                description: |-
                  secretRef names a Secret in this namespace that has the label pabal.dev/credentials: "true".
                  Its keys are username and password, or accessKeyID, secretAccessKey and sessionToken;
                  and ca.crt, tls.crt and tls.key. A change takes effect without a restart.
                properties:
                  name:
                    description: name is the Secret's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              sqs:
                description: sqs reads an Amazon SQS queue.
                properties:
                  deadLetterQueueURL:
                    description: |-
                      deadLetterQueueURL is a queue in the same region that takes the records that
                      cannot be sent. By default each is kept as a FAILED delivery.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: give a whole address that starts with https:// or http://
                      rule: isURL(self) && url(self).getScheme() in ['http', 'https']
                        && url(self).getHostname() != ""
                  queueURL:
                    description: queueURL is the queue to read, standard or FIFO.
                      Requests go to its host.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: give a whole address that starts with https:// or http://
                      rule: isURL(self) && url(self).getScheme() in ['http', 'https']
                        && url(self).getHostname() != ""
                  region:
                    description: region is the queue's, such as ap-northeast-2.
                    maxLength: 32
                    pattern: ^[a-z][a-z0-9-]+$
                    type: string
                required:
                - queueURL
                - region
                type: object
                x-kubernetes-validations:
                - message: set deadLetterQueueURL to another queue
                  rule: '!has(self.deadLetterQueueURL) || self.deadLetterQueueURL
                    != self.queueURL'
              suspend:
                description: suspend disconnects from the broker, where the records
                  wait until it is unset.
                type: boolean
            type: object
            x-kubernetes-validations:
            - message: set exactly one of kafka, rabbitmq and sqs
              rule: '[has(self.kafka), has(self.rabbitmq), has(self.sqs)].exists_one(given,
                given)'
          status:
            default: {}
            description: status holds the connection, the lag and the counts.
            properties:
              accepted:
                description: accepted counts the records that were stored to be sent.
                format: int64
                type: integer
              broker:
                description: broker is kafka, rabbitmq or sqs.
                type: string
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
              lag:
                description: lag is about how many records wait at the broker. It
                  is absent while that is not known.
                format: int64
                type: integer
              lastRejection:
                description: lastRejection says which record was last rejected, why,
                  and where it is now.
                type: string
              observedGeneration:
                default: -1
                description: |-
                  observedGeneration is the generation that the status describes, or -1
                  before the operator has seen the object.
                format: int64
                type: integer
              rejected:
                description: rejected counts the records that became dead letters
                  or FAILED deliveries.
                format: int64
                type: integer
              repeated:
                description: repeated counts the records that had been stored before,
                  and were passed over.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
