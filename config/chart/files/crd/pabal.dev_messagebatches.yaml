---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: messagebatches.pabal.dev
spec:
  group: pabal.dev
  names:
    categories:
    - pabal
    kind: MessageBatch
    listKind: MessageBatchList
    plural: messagebatches
    shortNames:
    - batch
    singular: messagebatch
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.channel
      name: Channel
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.reason
      name: Reason
      type: string
    - jsonPath: .status.total
      name: Total
      type: integer
    - jsonPath: .status.pending
      name: Pending
      type: integer
    - jsonPath: .status.sending
      name: Sending
      type: integer
    - jsonPath: .status.sent
      name: Sent
      type: integer
    - jsonPath: .status.failed
      name: Failed
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          MessageBatch is up to 1,000 deliveries in one object, each with its own outcome.
          Its spec is frozen after creation, except suspend, cancel, their indexes and
          ttlAfterFinished. A delivery's id is <batch>:<index>, counted from 0.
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
            description: spec holds the entries and their defaults.
            properties:
              cancel:
                description: cancel stops whatever has not been sent. It may be set
                  later, and cannot be unset.
                type: boolean
              cancelIndexes:
                description: cancelIndexes cancels single entries, counted from 0.
                  Indexes may be added later.
                items:
                  format: int32
                  maximum: 999
                  minimum: 0
                  type: integer
                maxItems: 1000
                type: array
                x-kubernetes-list-type: atomic
              category:
                description: category groups messages in searches and statistics.
                maxLength: 63
                type: string
              channel:
                description: channel is the medium to send by.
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
              content:
                description: content is literal text, which is never rendered. Set
                  this or template.
                properties:
                  alimtalk:
                    description: alimtalk ties the body to the template that Kakao
                      approved.
                    properties:
                      buttons:
                        description: buttons repeats the approved template's buttons,
                          in order.
                        items:
                          description: AlimtalkButton is a button under an Alimtalk
                            message.
                          properties:
                            androidScheme:
                              description: androidScheme is an app link's target on
                                Android.
                              maxLength: 2048
                              type: string
                            iosScheme:
                              description: iosScheme is an app link's target on iOS.
                              maxLength: 2048
                              type: string
                            mobileURL:
                              description: mobileURL is a web link's target on a phone.
                              maxLength: 2048
                              type: string
                            name:
                              description: name is the label, exactly as approved.
                              maxLength: 14
                              minLength: 1
                              type: string
                            pcURL:
                              description: pcURL is a web link's target on a computer.
                              maxLength: 2048
                              type: string
                            type:
                              description: type is Kakao's code for the button, such
                                as WL (web link) or AL (app link).
                              maxLength: 2
                              pattern: ^[A-Z][A-Z0-9]$
                              type: string
                          required:
                          - name
                          - type
                          type: object
                        maxItems: 5
                        type: array
                        x-kubernetes-list-type: atomic
                      codes:
                        additionalProperties:
                          type: string
                        description: codes maps a ChannelProvider's name to the code
                          of the approved template at that agency.
                        maxProperties: 16
                        type: object
                      variables:
                        additionalProperties:
                          type: string
                        description: |-
                          variables maps each #{name} of the approved template, without the wrapper,
                          to its value, for agencies that fill in the text themselves. In a
                          MessageTemplate the values are Liquid, and the default is the message's variables.
                        maxProperties: 40
                        type: object
                    type: object
                  body:
                    description: body is the plain text.
                    maxLength: 262144
                    type: string
                  data:
                    description: data is passed to the app or webhook receiver as
                      it is.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  html:
                    description: html is an email's HTML part.
                    maxLength: 524288
                    type: string
                  subject:
                    description: subject is an email's or LMS's subject, or a notification's
                      title.
                    maxLength: 998
                    type: string
                  url:
                    description: url is where a tap on the notification leads.
                    maxLength: 4096
                    type: string
                type: object
              device:
                description: device says who issued a push token. A token only goes
                  to a provider of its platform and app.
                properties:
                  app:
                    description: app must equal the provider's app. Leave both out
                      if there is only one.
                    maxLength: 63
                    type: string
                  platform:
                    description: platform is the push service that issued the token.
                    enum:
                    - fcm
                    - apns
                    type: string
                required:
                - platform
                type: object
              email:
                description: email holds what only an email has.
                properties:
                  attachments:
                    description: attachments may hold 384 KiB in all.
                    items:
                      description: Attachment is a small file sent with an email.
                      properties:
                        contentType:
                          description: contentType is the media type. The default
                            is application/octet-stream.
                          maxLength: 127
                          type: string
                        data:
                          description: data is the file, in base64.
                          maxLength: 524288
                          pattern: ^[A-Za-z0-9+/]*={0,2}$
                          type: string
                          x-kubernetes-validations:
                          - message: this base64 is cut short, or lacks its padding
                            rule: size(self) % 4 == 0
                        filename:
                          description: filename is the name that the recipient sees.
                          maxLength: 255
                          minLength: 1
                          type: string
                      required:
                      - data
                      - filename
                      type: object
                    maxItems: 10
                    type: array
                    x-kubernetes-list-type: atomic
                  cc:
                    description: cc lists further recipients. The delivery's outcome
                      is that of `to`.
                    items:
                      maxLength: 320
                      type: string
                    maxItems: 10
                    type: array
                    x-kubernetes-list-type: atomic
                  replyTo:
                    description: replyTo is the address that answers go to.
                    maxLength: 320
                    type: string
                type: object
              entries:
                description: |-
                  entries is JSON Lines: at most 1,000 objects, each with `to` and any field of
                  a Message that differs from the batch's. Variables are merged by name.
                maxLength: 786432
                minLength: 1
                type: string
                x-kubernetes-validations:
                - message: 'a batch holds at most 1,000 lines: split it, or let pabal
                    send --file do so'
                  optionalOldSelf: true
                  rule: oldSelf.hasValue() || self.trim().split('\n').size() <= 1000
              entriesGzip:
                description: entriesGzip is entries compressed with gzip. It may unpack
                  to 8 MiB.
                maxLength: 786432
                pattern: ^[A-Za-z0-9+/]*={0,2}$
                type: string
                x-kubernetes-validations:
                - message: this base64 is cut short, or lacks its padding
                  rule: size(self) % 4 == 0
              expiresAt:
                description: |-
                  expiresAt is when to give up. The default is 72 hours after the message is
                  due, or 10 minutes for a sensitive one.
                format: date-time
                pattern: ^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-5][0-9](\.[0-9]+)?(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$
                type: string
              fallback:
                description: fallback lists the channels to try, in order, once the
                  one before has surely failed.
                items:
                  description: Fallback is a channel to try once the one before it
                    has surely failed.
                  properties:
                    after:
                      description: |-
                        after is how long to wait for the channel before this one while no
                        provider can take it. The default is 2m.
                      format: duration
                      pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,3}$
                      type: string
                    channel:
                      description: channel is the medium to fall back to.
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
                    content:
                      description: |-
                        content is the text on this channel. The default is the message's content,
                        or its template's variant for this channel.
                      properties:
                        alimtalk:
                          description: alimtalk ties the body to the template that
                            Kakao approved.
                          properties:
                            buttons:
                              description: buttons repeats the approved template's
                                buttons, in order.
                              items:
                                description: AlimtalkButton is a button under an Alimtalk
                                  message.
                                properties:
                                  androidScheme:
                                    description: androidScheme is an app link's target
                                      on Android.
                                    maxLength: 2048
                                    type: string
                                  iosScheme:
                                    description: iosScheme is an app link's target
                                      on iOS.
                                    maxLength: 2048
                                    type: string
                                  mobileURL:
                                    description: mobileURL is a web link's target
                                      on a phone.
                                    maxLength: 2048
                                    type: string
                                  name:
                                    description: name is the label, exactly as approved.
                                    maxLength: 14
                                    minLength: 1
                                    type: string
                                  pcURL:
                                    description: pcURL is a web link's target on a
                                      computer.
                                    maxLength: 2048
                                    type: string
                                  type:
                                    description: type is Kakao's code for the button,
                                      such as WL (web link) or AL (app link).
                                    maxLength: 2
                                    pattern: ^[A-Z][A-Z0-9]$
                                    type: string
                                required:
                                - name
                                - type
                                type: object
                              maxItems: 5
                              type: array
                              x-kubernetes-list-type: atomic
                            codes:
                              additionalProperties:
                                type: string
                              description: codes maps a ChannelProvider's name to
                                the code of the approved template at that agency.
                              maxProperties: 16
                              type: object
                            variables:
                              additionalProperties:
                                type: string
                              description: |-
                                variables maps each #{name} of the approved template, without the wrapper,
                                to its value, for agencies that fill in the text themselves. In a
                                MessageTemplate the values are Liquid, and the default is the message's variables.
                              maxProperties: 40
                              type: object
                          type: object
                        body:
                          description: body is the plain text.
                          maxLength: 262144
                          type: string
                        data:
                          description: data is passed to the app or webhook receiver
                            as it is.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        html:
                          description: html is an email's HTML part.
                          maxLength: 524288
                          type: string
                        subject:
                          description: subject is an email's or LMS's subject, or
                            a notification's title.
                          maxLength: 998
                          type: string
                        url:
                          description: url is where a tap on the notification leads.
                          maxLength: 4096
                          type: string
                      type: object
                    device:
                      description: device says who issued the push token in `to`.
                        The default is the message's.
                      properties:
                        app:
                          description: app must equal the provider's app. Leave both
                            out if there is only one.
                          maxLength: 63
                          type: string
                        platform:
                          description: platform is the push service that issued the
                            token.
                          enum:
                          - fcm
                          - apns
                          type: string
                      required:
                      - platform
                      type: object
                    provider:
                      description: provider names the only ChannelProvider that may
                        send on this channel.
                      maxLength: 253
                      type: string
                    to:
                      description: to is the address on this channel. The default
                        is the message's.
                      maxLength: 4096
                      type: string
                  required:
                  - channel
                  type: object
                maxItems: 3
                type: array
                x-kubernetes-list-type: atomic
              idempotencyKey:
                description: idempotencyKey makes later messages with the same key
                  in this namespace end as Duplicate.
                maxLength: 255
                type: string
              locale:
                description: 'locale picks the template''s variant: ko-KR falls back
                  to ko, then to the template''s default.'
                maxLength: 35
                type: string
              notificationType:
                description: |-
                  notificationType names the NotificationType whose tracking applies, and with
                  it the subscriber's preferences and hours. A Notification sets it.
                maxLength: 63
                type: string
              onUnknownOutcome:
                description: |-
                  onUnknownOutcome says what follows an attempt that may have arrived. Resend, the
                  default, tries at most twice more and sets possibleDuplicate. Fail never repeats.
                enum:
                - Resend
                - Fail
                type: string
              priority:
                description: priority decides the order of sending and the default
                  retries. The default is normal.
                enum:
                - critical
                - high
                - normal
                - low
                type: string
              provider:
                description: provider names the only ChannelProvider that may send
                  this. By default any of the channel's may.
                maxLength: 253
                type: string
              purpose:
                description: purpose is why this is sent. The default is service.
                enum:
                - mandatory
                - service
                - marketing
                type: string
              retry:
                description: retry overrides the priority's retries.
                properties:
                  backoff:
                    description: backoff is the wait before the second attempt. It
                      doubles each time, up to an hour.
                    format: duration
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,3}$
                    type: string
                  maxAttempts:
                    description: |-
                      maxAttempts counts the first attempt too. Attempts that fail because the
                      provider is down, throttled or misconfigured are not counted.
                    format: int32
                    maximum: 20
                    minimum: 1
                    type: integer
                type: object
              sendAt:
                description: sendAt is the earliest time to send. The default is now.
                format: date-time
                pattern: ^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-5][0-9](\.[0-9]+)?(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$
                type: string
              sensitive:
                description: |-
                  sensitive is for one-time codes: the text is never archived, and is erased
                  from the object when it ends.
                type: boolean
              subscriber:
                description: |-
                  subscriber is the id of the person that this is for. History finds it by that,
                  marketing needs that person's consent, and deleting the person erases it.
                maxLength: 255
                type: string
              suspend:
                description: suspend holds whatever has not been sent, until it is
                  unset.
                type: boolean
              suspendIndexes:
                description: suspendIndexes holds single entries, counted from 0,
                  for as long as they are listed.
                items:
                  format: int32
                  maximum: 999
                  minimum: 0
                  type: integer
                maxItems: 1000
                type: array
                x-kubernetes-list-type: atomic
              template:
                description: template names a MessageTemplate in this namespace. The
                  message waits until it exists.
                maxLength: 253
                type: string
              ttlAfterFinished:
                description: |-
                  ttlAfterFinished is how long the object stays once it has ended. The
                  default is 24h. It may be changed later.
                format: duration
                pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,3}$
                type: string
              variables:
                description: |-
                  variables are the template's values. In YAML, quote numbers that have a
                  leading zero or plus, or more than 15 digits.
                type: object
                x-kubernetes-preserve-unknown-fields: true
            type: object
            x-kubernetes-validations:
            - message: set entries to one JSON object a line, or entriesGzip to the
                same compressed, but not both
              optionalOldSelf: true
              rule: oldSelf.hasValue() || has(self.entries) != has(self.entriesGzip)
            - message: set content or template, not both
              optionalOldSelf: true
              rule: oldSelf.hasValue() || !has(self.content) || self.?template.orValue("")
                == ""
            - message: set expiresAt later than sendAt
              optionalOldSelf: true
              rule: oldSelf.hasValue() || !has(self.sendAt) || !has(self.expiresAt)
                || self.sendAt < self.expiresAt
          status:
            default: {}
            description: status holds the counts and every entry's record.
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
              failed:
                description: failed deliveries have ended any other way.
                format: int32
                type: integer
              finishedAt:
                description: finishedAt is when the last delivery ended.
                format: date-time
                type: string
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
                description: reason is why the batch waits, or why all of it failed.
                type: string
              records:
                description: records holds every entry's status, packed. `pabal status`
                  shows them.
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
              total:
                description: total is the number of entries.
                format: int32
                type: integer
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - fieldPath: .spec
          message: 'the spec is frozen once created, and cancel cannot be undone:
            set cancel to true and create another object under a new name'
          rule: 'self.status.phase != oldSelf.status.phase || self.spec == oldSelf.spec
            || ((has(self.spec.cancel) && self.spec.cancel || !has(oldSelf.spec.cancel)
            || !oldSelf.spec.cancel) && (has(self.spec.channel) ? has(oldSelf.spec.channel)
            && self.spec.channel == oldSelf.spec.channel : !has(oldSelf.spec.channel))
            && (has(self.spec.device) ? has(oldSelf.spec.device) && self.spec.device
            == oldSelf.spec.device : !has(oldSelf.spec.device)) && (has(self.spec.priority)
            ? has(oldSelf.spec.priority) && self.spec.priority == oldSelf.spec.priority
            : !has(oldSelf.spec.priority)) && (has(self.spec.purpose) ? has(oldSelf.spec.purpose)
            && self.spec.purpose == oldSelf.spec.purpose : !has(oldSelf.spec.purpose))
            && (has(self.spec.sendAt) ? has(oldSelf.spec.sendAt) && self.spec.sendAt
            == oldSelf.spec.sendAt : !has(oldSelf.spec.sendAt)) && (has(self.spec.expiresAt)
            ? has(oldSelf.spec.expiresAt) && self.spec.expiresAt == oldSelf.spec.expiresAt
            : !has(oldSelf.spec.expiresAt)) && (has(self.spec.retry) ? has(oldSelf.spec.retry)
            && self.spec.retry == oldSelf.spec.retry : !has(oldSelf.spec.retry)) &&
            (has(self.spec.onUnknownOutcome) ? has(oldSelf.spec.onUnknownOutcome)
            && self.spec.onUnknownOutcome == oldSelf.spec.onUnknownOutcome : !has(oldSelf.spec.onUnknownOutcome))
            && (has(self.spec.template) ? self.spec.template : "") == (has(oldSelf.spec.template)
            ? oldSelf.spec.template : "") && (has(self.spec.locale) ? self.spec.locale
            : "") == (has(oldSelf.spec.locale) ? oldSelf.spec.locale : "") && (has(self.spec.provider)
            ? self.spec.provider : "") == (has(oldSelf.spec.provider) ? oldSelf.spec.provider
            : "") && (has(self.spec.category) ? self.spec.category : "") == (has(oldSelf.spec.category)
            ? oldSelf.spec.category : "") && (has(self.spec.subscriber) ? self.spec.subscriber
            : "") == (has(oldSelf.spec.subscriber) ? oldSelf.spec.subscriber : "")
            && (has(self.spec.notificationType) ? self.spec.notificationType : "")
            == (has(oldSelf.spec.notificationType) ? oldSelf.spec.notificationType
            : "") && (has(self.spec.idempotencyKey) ? self.spec.idempotencyKey : "")
            == (has(oldSelf.spec.idempotencyKey) ? oldSelf.spec.idempotencyKey : "")
            && (has(self.spec.sensitive) && self.spec.sensitive) == (has(oldSelf.spec.sensitive)
            && oldSelf.spec.sensitive) && ((has(self.spec.sensitive) && self.spec.sensitive
            && has(oldSelf.status) && has(oldSelf.status.finishedAt)) || ((has(self.spec.entries)
            ? has(oldSelf.spec.entries) && self.spec.entries == oldSelf.spec.entries
            : !has(oldSelf.spec.entries)) && (has(self.spec.entriesGzip) ? has(oldSelf.spec.entriesGzip)
            && self.spec.entriesGzip == oldSelf.spec.entriesGzip : !has(oldSelf.spec.entriesGzip))
            && (has(self.spec.content) && has(self.spec.content.subject) ? self.spec.content.subject
            : "") == (has(oldSelf.spec.content) && has(oldSelf.spec.content.subject)
            ? oldSelf.spec.content.subject : "") && (has(self.spec.content) && has(self.spec.content.body)
            ? self.spec.content.body : "") == (has(oldSelf.spec.content) && has(oldSelf.spec.content.body)
            ? oldSelf.spec.content.body : "") && (has(self.spec.content) && has(self.spec.content.html)
            ? self.spec.content.html : "") == (has(oldSelf.spec.content) && has(oldSelf.spec.content.html)
            ? oldSelf.spec.content.html : "") && (has(self.spec.content) && has(self.spec.content.url)
            ? self.spec.content.url : "") == (has(oldSelf.spec.content) && has(oldSelf.spec.content.url)
            ? oldSelf.spec.content.url : "") && (has(self.spec.content) && has(self.spec.content.data)
            ? has(oldSelf.spec.content) && has(oldSelf.spec.content.data) && self.spec.content.data
            == oldSelf.spec.content.data : !(has(oldSelf.spec.content) && has(oldSelf.spec.content.data)))
            && (has(self.spec.content) && has(self.spec.content.alimtalk) ? has(oldSelf.spec.content)
            && has(oldSelf.spec.content.alimtalk) && self.spec.content.alimtalk ==
            oldSelf.spec.content.alimtalk : !(has(oldSelf.spec.content) && has(oldSelf.spec.content.alimtalk)))
            && (has(self.spec.variables) ? has(oldSelf.spec.variables) && self.spec.variables
            == oldSelf.spec.variables : !has(oldSelf.spec.variables)) && (has(self.spec.email)
            ? has(oldSelf.spec.email) && self.spec.email == oldSelf.spec.email : !has(oldSelf.spec.email))
            && (has(self.spec.fallback) && size(self.spec.fallback) > 0 ? has(oldSelf.spec.fallback)
            && self.spec.fallback == oldSelf.spec.fallback : !has(oldSelf.spec.fallback)
            || size(oldSelf.spec.fallback) == 0))))'
    selectableFields:
    - jsonPath: .status.phase
    served: true
    storage: true
    subresources:
      status: {}
