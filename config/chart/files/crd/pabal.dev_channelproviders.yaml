---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: channelproviders.pabal.dev
spec:
  group: pabal.dev
  names:
    categories:
    - pabal
    kind: ChannelProvider
    listKind: ChannelProviderList
    plural: channelproviders
    shortNames:
    - provider
    singular: channelprovider
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.vendor
      name: Vendor
      type: string
    - jsonPath: .spec.channels
      name: Channels
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].reason
      name: Reason
      type: string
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
    - jsonPath: .status.conditions[?(@.type=='Drained')].status
      name: Drained
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].message
      name: Status
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          ChannelProvider is an account with a vendor, through which messages of its
          namespace are sent. Changes to it and to its Secret apply without a restart.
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
            description: spec is the vendor's settings, and the limits on sending
              through it.
            properties:
              advertising:
                description: advertising is added to marketing texts and pushes for
                  people in Korea.
                properties:
                  contact:
                    description: contact is the advertiser's phone number or address.
                      Leave it out if it is the number that the texts come from.
                    maxLength: 100
                    pattern: ^[^\r\n]*$
                    type: string
                  optOutNumber:
                    description: optOutNumber is the toll-free number that takes opt-outs,
                      such as "080-123-4567". Texts need it, and pushes do not.
                    maxLength: 13
                    pattern: ^080-?[0-9]{3,4}-?[0-9]{4}$
                    type: string
                  sender:
                    description: sender is the advertiser's name, which follows "(광고)".
                    maxLength: 40
                    minLength: 1
                    pattern: ^[^\r\n]+$
                    type: string
                required:
                - sender
                type: object
              apns:
                description: apns sends push notifications through Apple.
                properties:
                  app:
                    description: |-
                      app is the name by which a message's device.app picks this provider. Leave
                      both out if there is only one app.
                    maxLength: 63
                    type: string
                  bundleID:
                    description: bundleID is the app's bundle id, which APNs calls
                      the topic.
                    maxLength: 255
                    type: string
                    x-kubernetes-validations:
                    - message: set bundleID to the app's bundle id, such as com.example.shop
                      rule: self.matches('^[A-Za-z0-9][A-Za-z0-9.-]*$')
                  endpoint:
                    description: endpoint replaces the environment's address, such
                      as https://api.push.apple.com.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: give a whole address that starts with https:// or http://
                      rule: isURL(self) && url(self).getScheme() in ['http', 'https']
                        && url(self).getHostname() != ""
                  environment:
                    description: |-
                      environment is production, the default, for App Store and TestFlight builds,
                      or development for builds run from Xcode.
                    enum:
                    - production
                    - development
                    type: string
                  teamID:
                    description: teamID is the Apple developer team that owns the
                      key.
                    maxLength: 64
                    type: string
                    x-kubernetes-validations:
                    - message: set teamID to the 10 capital letters and digits under
                        Membership in the Apple developer account
                      rule: self.matches('^[A-Z0-9]{10}$')
                required:
                - bundleID
                - teamID
                type: object
              bizppurio:
                description: bizppurio sends Korean SMS, LMS and Alimtalk through
                  Bizppurio.
                properties:
                  endpoint:
                    description: endpoint takes the place of https://api.bizppurio.com.
                      Staging is https://dev-api.bizppurio.com.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: give a whole address that starts with https:// or http://
                      rule: isURL(self) && url(self).getScheme() in ['http', 'https']
                        && url(self).getHostname() != ""
                  from:
                    description: from is the sender number. Bizppurio wants it for
                      Alimtalk too.
                    maxLength: 20
                    type: string
                    x-kubernetes-validations:
                    - message: write the registered number with its area code, such
                        as 02-1234-5678 or 1588-1234
                      rule: self.matches('^[+]?[0-9][0-9 -]{6,}[0-9]$')
                  reports:
                    description: |-
                      reports is Poll once Bizppurio has enabled polling for the account, or Callback
                      once it has registered status.reportURL. The default is None, but the channel
                      alimtalk has no default, because its fallback depends on reports.
                    enum:
                    - Poll
                    - Callback
                    - None
                    type: string
                  senderKey:
                    description: senderKey is the sender profile's key. The channel
                      alimtalk needs it.
                    maxLength: 64
                    type: string
                    x-kubernetes-validations:
                    - message: copy the sender profile's key from the agency's console;
                        it is not the channel's @name
                      rule: self.matches('^[A-Za-z0-9_-]+$')
                required:
                - from
                type: object
              channels:
                description: channels lists what this provider carries.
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
              concurrency:
                description: concurrency is how many sends may be under way at once.
                  The default is 32, and 1000 for inapp.
                format: int32
                maximum: 10000
                minimum: 1
                type: integer
              discord:
                description: discord posts to Discord.
                properties:
                  endpoint:
                    description: endpoint replaces the scheme and host of each webhook.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: give a whole address that starts with https:// or http://
                      rule: isURL(self) && url(self).getScheme() in ['http', 'https']
                        && url(self).getHostname() != ""
                type: object
              fcm:
                description: fcm sends push notifications through Firebase Cloud Messaging.
                properties:
                  app:
                    description: |-
                      app is the name by which a message's device.app picks this provider. Leave
                      both out if there is only one app.
                    maxLength: 63
                    type: string
                  endpoint:
                    description: endpoint replaces https://fcm.googleapis.com.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: give a whole address that starts with https:// or http://
                      rule: isURL(self) && url(self).getScheme() in ['http', 'https']
                        && url(self).getHostname() != ""
                  projectID:
                    description: projectID is the Firebase project. The default is
                      the key file's project_id.
                    maxLength: 128
                    type: string
                    x-kubernetes-validations:
                    - message: set projectID to the Firebase project's id, such as
                        shop-12345, not its display name
                      rule: self.matches('^[a-z0-9][a-z0-9.:-]*$')
                type: object
              inapp:
                description: inapp fills subscribers' inboxes. It needs Postgres.
                type: object
              nhncloud:
                description: nhncloud sends Korean SMS, LMS and Alimtalk through NHN
                  Cloud.
                properties:
                  endpoint:
                    description: endpoint takes the place of both products' hosts.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: give a whole address that starts with https:// or http://
                      rule: isURL(self) && url(self).getScheme() in ['http', 'https']
                        && url(self).getHostname() != ""
                  from:
                    description: from is the sender number. The channel sms needs
                      it.
                    maxLength: 20
                    type: string
                    x-kubernetes-validations:
                    - message: write the registered number with its area code, such
                        as 02-1234-5678 or 1588-1234
                      rule: self.matches('^[+]?[0-9][0-9 -]{6,}[0-9]$')
                  reports:
                    description: |-
                      reports is Poll by default. Choose Callback once status.reportURL is
                      registered as a webhook in each product.
                    enum:
                    - Poll
                    - Callback
                    - None
                    type: string
                  senderKey:
                    description: senderKey is the sender profile's key. The channel
                      alimtalk needs it.
                    maxLength: 64
                    type: string
                    x-kubernetes-validations:
                    - message: copy the sender profile's key from the agency's console;
                        it is not the channel's @name
                      rule: self.matches('^[A-Za-z0-9_-]+$')
                type: object
                x-kubernetes-validations:
                - message: set from to send SMS, senderKey to send Alimtalk, or both
                  rule: has(self.from) || has(self.senderKey)
              order:
                description: 'order ranks a channel''s providers: the lowest sends,
                  and higher ones are its failover.'
                format: int32
                maximum: 1000
                minimum: 0
                type: integer
              rateLimit:
                description: rateLimit holds for the whole installation. There is
                  none by default.
                properties:
                  perSecond:
                    description: perSecond is the most sends that start in a second.
                    format: int32
                    maximum: 1000000
                    minimum: 1
                    type: integer
                required:
                - perSecond
                type: object
              reportTimeout:
                description: reportTimeout is how long to wait for a delivery report.
                  The default depends on the vendor.
                format: duration
                pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,3}$
                type: string
                x-kubernetes-validations:
                - message: set reportTimeout to 1s or more
                  rule: self >= duration('1s')
              sandbox:
                description: sandbox prints what it would send.
                properties:
                  outcome:
                    description: |-
                      outcome is how every send turns out. The default is Accepted. A message can
                      ask for another with content.data.sandbox.
                    enum:
                    - Accepted
                    - Delivered
                    - NotReached
                    - Throttled
                    - AccountFault
                    - VendorError
                    - Rejected
                    - BadAddress
                    - Undelivered
                    - Bounced
                    - OptedOut
                    - Unknown
                    type: string
                  reportAfter:
                    description: |-
                      reportAfter makes the sandbox asynchronous: it accepts a message, and reports
                      after this long that it was Delivered, Undelivered or Bounced.
                    format: duration
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,3}$
                    type: string
                type: object
              secretRef:
                description: |-
                  secretRef names the Secret with the vendor's credentials. It must be in this
                  namespace and have the label pabal.dev/credentials: "true".
                properties:
                  name:
                    description: name is the Secret's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              sendgrid:
                description: sendgrid sends email through SendGrid.
                properties:
                  endpoint:
                    description: endpoint replaces https://api.sendgrid.com. EU subusers
                      set https://api.eu.sendgrid.com.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: give a whole address that starts with https:// or http://
                      rule: isURL(self) && url(self).getScheme() in ['http', 'https']
                        && url(self).getHostname() != ""
                  from:
                    description: from is the sender, which SendGrid must have verified.
                    maxLength: 320
                    type: string
                    x-kubernetes-validations:
                    - message: write one address, as noreply@example.com or as Name
                        <noreply@example.com>
                      rule: self.matches('^([^[:cntrl:]]*<[^<>@[:space:]]+@[^<>@[:space:]]+>|[^<>@[:space:]]+@[^<>@[:space:]]+)$')
                  reports:
                    description: |-
                      reports makes a message wait for SendGrid's signed Event Webhook, which must
                      post to status.reportURL. Without it a message is SENT once SendGrid takes it.
                    properties:
                      verificationKey:
                        description: verificationKey is the public key that SendGrid
                          shows for the webhook, in base64.
                        maxLength: 512
                        type: string
                        x-kubernetes-validations:
                        - message: set verificationKey to the one line of base64 that
                            SendGrid shows for the signed Event Webhook
                          rule: self.matches('^[A-Za-z0-9+/]+=*$')
                    required:
                    - verificationKey
                    type: object
                required:
                - from
                type: object
              ses:
                description: ses sends email through Amazon SES.
                properties:
                  configurationSet:
                    description: configurationSet names the SES configuration set
                      to send with. Reports need one.
                    maxLength: 64
                    type: string
                    x-kubernetes-validations:
                    - message: 'set configurationSet to the set''s name: letters,
                        digits, _ and -'
                      rule: self.matches('^[A-Za-z0-9_-]+$')
                  endpoint:
                    description: endpoint replaces https://email.<region>.amazonaws.com.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: give a whole address that starts with https:// or http://
                      rule: isURL(self) && url(self).getScheme() in ['http', 'https']
                        && url(self).getHostname() != ""
                  from:
                    description: from is the sender, which must be a verified identity
                      in the region.
                    maxLength: 320
                    type: string
                    x-kubernetes-validations:
                    - message: write one address, as noreply@example.com or as Name
                        <noreply@example.com>
                      rule: self.matches('^([^[:cntrl:]]*<[^<>@[:space:]]+@[^<>@[:space:]]+>|[^<>@[:space:]]+@[^<>@[:space:]]+)$')
                  region:
                    description: region is the AWS region to send from.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: set region to an AWS region, such as ap-northeast-2
                      rule: self.matches('^[a-z]+(-[a-z]+)+-[0-9]+$')
                  reports:
                    description: |-
                      reports makes a message wait for the configuration set's events, from an SNS topic
                      to which status.reportURL is subscribed. Without it a message is SENT once SES takes it.
                    properties:
                      endpoint:
                        description: |-
                          endpoint replaces https://sns.<the topic's region>.amazonaws.com as the only
                          place where signing certificates are fetched and subscriptions confirmed.
                        maxLength: 2048
                        type: string
                        x-kubernetes-validations:
                        - message: give a whole address that starts with https://
                            or http://
                          rule: isURL(self) && url(self).getScheme() in ['http', 'https']
                            && url(self).getHostname() != ""
                      topicARN:
                        description: topicARN is the only topic whose messages are
                          believed.
                        maxLength: 350
                        type: string
                        x-kubernetes-validations:
                        - message: set topicARN to a standard SNS topic, such as arn:aws:sns:ap-northeast-2:123456789012:ses-events
                          rule: self.matches('^arn:aws[a-z-]*:sns:[a-z0-9-]+:[0-9]{12}:[A-Za-z0-9_-]+$')
                    required:
                    - topicARN
                    type: object
                required:
                - from
                - region
                type: object
                x-kubernetes-validations:
                - message: set configurationSet to the one that publishes events to
                    reports.topicARN
                  rule: '!has(self.reports) || has(self.configurationSet)'
              sharedWith:
                description: |-
                  sharedWith selects the namespaces that may send through this provider, after
                  their own; {} selects all. It is valid only in the operator's namespace.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              slack:
                description: slack posts to Slack.
                properties:
                  endpoint:
                    description: endpoint replaces https://slack.com, or the scheme
                      and host of each webhook.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: give a whole address that starts with https:// or http://
                      rule: isURL(self) && url(self).getScheme() in ['http', 'https']
                        && url(self).getHostname() != ""
                type: object
              smtp:
                description: smtp sends email through a mail server.
                properties:
                  from:
                    description: from is the sender, to whom bounces go as well.
                    maxLength: 320
                    type: string
                    x-kubernetes-validations:
                    - message: write one address, as noreply@example.com or as Name
                        <noreply@example.com>
                      rule: self.matches('^([^[:cntrl:]]*<[^<>@[:space:]]+@[^<>@[:space:]]+>|[^<>@[:space:]]+@[^<>@[:space:]]+)$')
                  host:
                    description: host is the server's name or IP address.
                    maxLength: 253
                    type: string
                    x-kubernetes-validations:
                    - message: set host to a bare name or IP address, such as smtp.example.com,
                        and put the port in port
                      rule: self.matches('^[A-Za-z0-9_.-]+$') || isIP(self)
                  port:
                    description: port is 587 by default, 465 if tls is tls, and 25
                      if it is none.
                    format: int32
                    maximum: 65535
                    minimum: 1
                    type: integer
                  tls:
                    description: |-
                      tls is starttls, the default, to upgrade the connection and fail if the
                      server cannot; tls to encrypt from the first byte; or none.
                    enum:
                    - starttls
                    - tls
                    - none
                    type: string
                required:
                - from
                - host
                type: object
              solapi:
                description: solapi sends Korean SMS, LMS and Alimtalk through SOLAPI.
                properties:
                  endpoint:
                    description: endpoint takes the place of https://api.solapi.com.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: give a whole address that starts with https:// or http://
                      rule: isURL(self) && url(self).getScheme() in ['http', 'https']
                        && url(self).getHostname() != ""
                  from:
                    description: from is the sender number. The channel sms needs
                      it.
                    maxLength: 20
                    type: string
                    x-kubernetes-validations:
                    - message: write the registered number with its area code, such
                        as 02-1234-5678 or 1588-1234
                      rule: self.matches('^[+]?[0-9][0-9 -]{6,}[0-9]$')
                  reports:
                    description: |-
                      reports is Poll by default. Choose Callback once status.reportURL is
                      registered as a SINGLE-REPORT webhook.
                    enum:
                    - Poll
                    - Callback
                    - None
                    type: string
                  senderKey:
                    description: senderKey is what SOLAPI calls the channel's pfId.
                      The channel alimtalk needs it.
                    maxLength: 64
                    type: string
                    x-kubernetes-validations:
                    - message: copy the sender profile's key from the agency's console;
                        it is not the channel's @name
                      rule: self.matches('^[A-Za-z0-9_-]+$')
                type: object
                x-kubernetes-validations:
                - message: set from to send SMS, senderKey to send Alimtalk, or both
                  rule: has(self.from) || has(self.senderKey)
              suspend:
                description: suspend stops new sends. Reports still arrive, and Drained
                  turns true once none is awaited.
                type: boolean
              teams:
                description: teams posts to Microsoft Teams.
                properties:
                  endpoint:
                    description: endpoint replaces the scheme and host of each webhook.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: give a whole address that starts with https:// or http://
                      rule: isURL(self) && url(self).getScheme() in ['http', 'https']
                        && url(self).getHostname() != ""
                type: object
              telegram:
                description: telegram posts to Telegram.
                properties:
                  endpoint:
                    description: endpoint replaces https://api.telegram.org.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: give a whole address that starts with https:// or http://
                      rule: isURL(self) && url(self).getScheme() in ['http', 'https']
                        && url(self).getHostname() != ""
                type: object
              timeout:
                description: timeout bounds one call to the vendor. The default is
                  15s.
                format: duration
                pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,3}$
                type: string
                x-kubernetes-validations:
                - message: set timeout between 100ms and 5m
                  rule: self >= duration('100ms') && self <= duration('5m')
              twilio:
                description: twilio sends SMS through Twilio.
                properties:
                  accountSID:
                    description: accountSID is the account that sends.
                    maxLength: 34
                    type: string
                    x-kubernetes-validations:
                    - message: 'copy the Account SID from Twilio''s console: AC and
                        32 hexadecimal digits'
                      rule: self.matches('^AC[0-9a-fA-F]{32}$')
                  endpoint:
                    description: endpoint takes the place of https://api.twilio.com.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: give a whole address that starts with https:// or http://
                      rule: isURL(self) && url(self).getScheme() in ['http', 'https']
                        && url(self).getHostname() != ""
                  from:
                    description: 'from is the sender: a phone number in E.164 form,
                      a short code or an alphanumeric sender ID.'
                    maxLength: 16
                    type: string
                    x-kubernetes-validations:
                    - message: write a number with + and its country code and no spaces,
                        such as +15005550006, or a short code or sender ID of up to
                        11 characters
                      rule: self.matches('^([+][1-9][0-9]{4,14}|[A-Za-z0-9 &+_.-]{1,11})$')
                  messagingServiceSID:
                    description: messagingServiceSID is a Messaging Service, which
                      picks the sender unless from is set too.
                    maxLength: 34
                    type: string
                    x-kubernetes-validations:
                    - message: 'copy the Messaging Service''s SID from Twilio''s console:
                        MG and 32 hexadecimal digits'
                      rule: self.matches('^MG[0-9a-fA-F]{32}$')
                  reports:
                    description: |-
                      reports is Callback by default if the operator has a public URL, and None
                      otherwise. Nothing has to be registered with Twilio.
                    enum:
                    - Poll
                    - Callback
                    - None
                    type: string
                required:
                - accountSID
                type: object
                x-kubernetes-validations:
                - message: set from or messagingServiceSID
                  rule: has(self.from) || has(self.messagingServiceSID)
              webhook:
                description: webhook posts each message to an HTTP endpoint.
                properties:
                  reports:
                    description: reports makes a message wait until the receiver posts
                      to its reportURL.
                    type: boolean
                  url:
                    description: url receives the messages.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: give a whole address that starts with https:// or http://
                      rule: isURL(self) && url(self).getScheme() in ['http', 'https']
                        && url(self).getHostname() != ""
                required:
                - url
                type: object
              webpush:
                description: webpush sends notifications to browsers.
                properties:
                  subject:
                    description: 'subject is where a push service can reach the sender:
                      a mailto: or https: address.'
                    maxLength: 320
                    type: string
                    x-kubernetes-validations:
                    - message: set subject to an address at a public domain, such
                        as mailto:ops@example.com or https://example.com
                      rule: self.matches('^(mailto:[^@:<> ]+@|https://)[A-Za-z0-9-]+([.][A-Za-z0-9-]+)+(/[^
                        ]*)?$')
                required:
                - subject
                type: object
              weight:
                default: 1
                description: weight is this provider's share among those of equal
                  order.
                format: int32
                maximum: 1000
                minimum: 1
                type: integer
            required:
            - channels
            type: object
            x-kubernetes-validations:
            - message: 'set exactly one vendor block: webhook, sandbox, inapp, smtp,
                sendgrid, ses, fcm, apns, webpush, twilio, solapi, nhncloud, bizppurio,
                slack, discord, telegram or teams'
              rule: '[has(self.webhook), has(self.sandbox), has(self.inapp), has(self.smtp),
                has(self.sendgrid), has(self.ses), has(self.fcm), has(self.apns),
                has(self.webpush), has(self.twilio), has(self.solapi), has(self.nhncloud),
                has(self.bizppurio), has(self.slack), has(self.discord), has(self.telegram),
                has(self.teams)].exists_one(set, set)'
          status:
            default: {}
            description: status says whether the provider can send, and how much it
              has.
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
              reportURL:
                description: |-
                  reportURL is the stable address to register with a vendor that sends
                  reports. It holds a secret token.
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
              vendor:
                description: vendor is the name of the vendor block.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
