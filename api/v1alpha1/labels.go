package v1alpha1

const (
	// CredentialsLabel lets a ChannelProvider read a Secret, if its value is "true".
	CredentialsLabel = "pabal.dev/credentials"

	// RestoredAnnotation with the value RestoredSend releases an object that was
	// restored from a backup and would otherwise wait as Restored.
	RestoredAnnotation = "pabal.dev/restored"
	// RestoredSend is the value of RestoredAnnotation that releases an object.
	RestoredSend = "send"

	// RotateAnnotation on the signing key's Secret asks for a new key.
	RotateAnnotation = "pabal.dev/rotate"

	// FanOutLabel is "true" on a MessageBatch that was made from Notifications.
	FanOutLabel = "pabal.dev/fan-out"
	// NotificationLabel names the Notification that all of a MessageBatch was made from, if the name fits.
	NotificationLabel = "pabal.dev/notification"

	// SendLabel names the bulk send that a MessageBatch is a part of.
	SendLabel = "pabal.dev/send"
	// SendPartAnnotation is a batch's position in its send, from 0.
	SendPartAnnotation = "pabal.dev/part"
	// SendLastAnnotation is "true" on the final part of a send. Until
	// it exists the newest part outlives its TTL, so the send can be resumed.
	SendLastAnnotation = "pabal.dev/last-part"
)

// Condition types.
const (
	// ConditionReady is true for a sent Message or MessageBatch, a usable
	// ChannelProvider and a MessageTemplate that compiles.
	ConditionReady = "Ready"
	// ConditionStalled is true when nothing will improve without a change.
	ConditionStalled = "Stalled"
	// ConditionDrained is true when a suspended ChannelProvider can be removed.
	ConditionDrained = "Drained"
)
