---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: messagetemplates.pabal.dev
spec:
  group: pabal.dev
  names:
    categories:
    - pabal
    kind: MessageTemplate
    listKind: MessageTemplateList
    plural: messagetemplates
    shortNames:
    - mt
    singular: messagetemplate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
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
          MessageTemplate is a message's text in Liquid, by channel and locale. A change
          applies to every delivery that has not been claimed yet.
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
            description: spec holds the variants.
            properties:
              defaultLocale:
                description: defaultLocale is used when no variant matches a message's
                  locale.
                maxLength: 35
                type: string
              layout:
                description: |-
                  layout names another MessageTemplate in this namespace. Its email variant
                  wraps this one's, which it places with {{ content }}.
                maxLength: 253
                type: string
              variables:
                description: variables lists the required ones. A delivery that lacks
                  one fails as Invalid.
                items:
                  maxLength: 100
                  type: string
                maxItems: 100
                type: array
                x-kubernetes-list-type: set
              variants:
                description: variants holds the text for each channel and locale.
                items:
                  description: TemplateVariant is the text for one channel and locale.
                    Every string in it is Liquid.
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
                                description: androidScheme is an app link's target
                                  on Android.
                                maxLength: 2048
                                type: string
                              iosScheme:
                                description: iosScheme is an app link's target on
                                  iOS.
                                maxLength: 2048
                                type: string
                              mobileURL:
                                description: mobileURL is a web link's target on a
                                  phone.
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
                          description: codes maps a ChannelProvider's name to the
                            code of the approved template at that agency.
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
                    channel:
                      description: channel is the medium that this variant is for.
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
                    data:
                      description: data is passed to the app or webhook receiver as
                        it is.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    html:
                      description: html is an email's HTML part.
                      maxLength: 524288
                      type: string
                    locale:
                      description: locale is a language tag such as ko or ko-KR. The
                        default is the template's defaultLocale.
                      maxLength: 35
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
                  required:
                  - channel
                  type: object
                maxItems: 100
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
            required:
            - variants
            type: object
          status:
            default: {}
            description: status says whether the template compiles.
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
    served: true
    storage: true
    subresources:
      status: {}
