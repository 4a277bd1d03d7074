package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ConditionConnected is true while a MessageSource's broker answers.
const ConditionConnected = "Connected"

// MessageSource is a broker's topic or queue whose records are sent in its namespace.
// A record is the spec of a Message or a Notification in JSON, bare or in a
// CloudEvent. It is acknowledged only once it is stored.
//
// +genclient
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=source,categories=pabal
// +kubebuilder:printcolumn:name="Broker",type=string,JSONPath=".status.broker"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=".status.conditions[?(@.type==\"Ready\")].status"
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=".status.conditions[?(@.type==\"Ready\")].reason"
// +kubebuilder:printcolumn:name="Lag",type=integer,JSONPath=".status.lag"
// +kubebuilder:printcolumn:name="Accepted",type=integer,JSONPath=".status.accepted"
// +kubebuilder:printcolumn:name="Rejected",type=integer,JSONPath=".status.rejected"
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=".status.conditions[?(@.type==\"Ready\")].message",priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type MessageSource struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// spec says where the records are.
	// +required
	Spec MessageSourceSpec `json:"spec,omitzero"`

	// status holds the connection, the lag and the counts.
	// +kubebuilder:default={}
	// +optional
	Status MessageSourceStatus `json:"status,omitzero"`
}

// MessageSourceSpec names exactly one broker.
//
// +kubebuilder:validation:XValidation:rule="[has(self.kafka), has(self.rabbitmq), has(self.sqs)].exists_one(given, given)",message="set exactly one of kafka, rabbitmq and sqs"
type MessageSourceSpec struct {
	// kafka reads a topic as a member of a consumer group.
	// +optional
	Kafka *KafkaSettings `json:"kafka,omitempty"`

	// rabbitmq reads a queue over AMQP 0-9-1.
	// +optional
	RabbitMQ *RabbitMQSettings `json:"rabbitmq,omitempty"`

	// sqs reads an Amazon SQS queue.
	// +optional
	SQS *SQSSettings `json:"sqs,omitempty"`

	// secretRef names a Secret in this namespace that has the label pabal.dev/credentials: "true".
	// Its keys are username and password, or accessKeyID, secretAccessKey and sessionToken;
	// and ca.crt, tls.crt and tls.key. A change takes effect without a restart.
	// +optional
	SecretRef *SecretReference `json:"secretRef,omitempty"`

	// suspend disconnects from the broker, where the records wait until it is unset.
	// +optional
	Suspend bool `json:"suspend,omitempty"`
}

// SASLMechanism is how a username and a password are shown to Kafka.
//
// +kubebuilder:validation:Enum=PLAIN;SCRAM-SHA-256;SCRAM-SHA-512
type SASLMechanism string

// The SASL mechanisms.
const (
	SASLPlain       SASLMechanism = "PLAIN"
	SASLScramSHA256 SASLMechanism = "SCRAM-SHA-256"
	SASLScramSHA512 SASLMechanism = "SCRAM-SHA-512"
)

// KafkaTopic is a topic's name.
//
// +kubebuilder:validation:MaxLength=249
// +kubebuilder:validation:Pattern=`^[A-Za-z0-9._-]+$`
type KafkaTopic string

// KafkaSettings name a topic.
//
// +kubebuilder:validation:XValidation:rule="!has(self.deadLetterTopic) || self.deadLetterTopic != self.topic",message="set deadLetterTopic to another topic"
type KafkaSettings struct {
	// brokers lists some of the cluster's brokers, as host:port.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=260
	// +kubebuilder:validation:items:XValidation:rule="self.matches('^[^/@, ]+:[0-9]+$')",message="give each broker as host:port"
	// +listType=atomic
	Brokers []string `json:"brokers"`

	// topic is the topic to read. A new group starts at its oldest record.
	Topic KafkaTopic `json:"topic"`

	// group is the consumer group. The default is pabal.<namespace>.<name>.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	Group string `json:"group,omitempty"`

	// tls says whether to connect with TLS. The default is true with a secretRef, and false without.
	// +optional
	TLS *bool `json:"tls,omitempty"`

	// sasl is the mechanism by which to log in with the Secret's username and password.
	// +optional
	SASL SASLMechanism `json:"sasl,omitempty"`

	// deadLetterTopic takes the records that cannot be sent. By default each is kept as a FAILED delivery.
	// +optional
	DeadLetterTopic KafkaTopic `json:"deadLetterTopic,omitempty"`
}

// RabbitMQSettings name a queue.
//
// +kubebuilder:validation:XValidation:rule="!has(self.deadLetterQueue) || self.deadLetterQueue != self.queue",message="set deadLetterQueue to another queue"
type RabbitMQSettings struct {
	// url is amqps://host:port/vhost, or amqp:// without TLS. The login is in the Secret.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:XValidation:rule="self.matches('^amqps?://[^/@?# ]+(/[^@?# ]*)?$')",message="give amqps://host:port/vhost or amqp://host:port/vhost, and put the login in the Secret"
	URL string `json:"url"`

	// queue is the queue to read, which must exist.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=240
	Queue string `json:"queue"`

	// deadLetterQueue takes the records that cannot be sent. By default each is kept as a FAILED delivery.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	DeadLetterQueue string `json:"deadLetterQueue,omitempty"`
}

// SQSSettings name a queue. Without a secretRef, a source in the operator's
// namespace uses the operator's own AWS identity.
//
// +kubebuilder:validation:XValidation:rule="!has(self.deadLetterQueueURL) || self.deadLetterQueueURL != self.queueURL",message="set deadLetterQueueURL to another queue"
type SQSSettings struct {
	// queueURL is the queue to read, standard or FIFO. Requests go to its host.
	QueueURL URL `json:"queueURL"`

	// region is the queue's, such as ap-northeast-2.
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Pattern=`^[a-z][a-z0-9-]+$`
	Region string `json:"region"`

	// deadLetterQueueURL is a queue in the same region that takes the records that
	// cannot be sent. By default each is kept as a FAILED delivery.
	// +optional
	DeadLetterQueueURL URL `json:"deadLetterQueueURL,omitempty"`
}

// MessageSourceStatus is how a MessageSource fares.
type MessageSourceStatus struct {
	// broker is kafka, rabbitmq or sqs.
	// +optional
	Broker string `json:"broker,omitempty"`

	// lag is about how many records wait at the broker. It is absent while that is not known.
	// +optional
	Lag *int64 `json:"lag,omitempty"`

	RecordCounts `json:",inline"`

	// lastRejection says which record was last rejected, why, and where it is now.
	// +optional
	LastRejection string `json:"lastRejection,omitempty"`

	ObjectStatus `json:",inline"`
}

// RecordCounts cover a MessageSource's whole life. A crash loses the last second of them.
type RecordCounts struct {
	// accepted counts the records that were stored to be sent.
	// +optional
	Accepted int64 `json:"accepted"`

	// repeated counts the records that had been stored before, and were passed over.
	// +optional
	Repeated int64 `json:"repeated"`

	// rejected counts the records that became dead letters or FAILED deliveries.
	// +optional
	Rejected int64 `json:"rejected"`
}

// MessageSourceList is a list of MessageSources.
//
// +kubebuilder:object:root=true
type MessageSourceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []MessageSource `json:"items"`
}
