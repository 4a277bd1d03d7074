package preview

import "github.com/pabal-dev/pabal/api/v1alpha1"

// Of describes a text that is rendered already.
func Of(channel v1alpha1.Channel, text v1alpha1.Content) Message {
	message := Message{Channel: channel}
	message.setContent(text)
	return message
}
