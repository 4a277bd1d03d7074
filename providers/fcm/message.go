package fcm

import (
	"encoding/json"
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/push"
)

// maxPayload bounds a message's keys and values together, in bytes.
const maxPayload = 4096

var reservedKey = regexp.MustCompile(`^(from$|message_type$|google\.|gcm\.)`)

type sendRequest struct {
	Message *message `json:"message"`
}

// message has a part for each kind of device, since a token does not tell which it is.
type message struct {
	Token        string            `json:"token"`
	Notification *push.Alert       `json:"notification,omitempty"`
	Data         map[string]string `json:"data,omitempty"`
	Android      struct {
		Priority     string `json:"priority"`
		TTL          string `json:"ttl"`
		Notification tagged `json:"notification,omitzero"`
	} `json:"android"`
	APNs struct {
		Headers map[string]string `json:"headers"`
		Payload struct {
			APS push.APS `json:"aps"`
		} `json:"payload"`
	} `json:"apns"`
	WebPush struct {
		Headers      map[string]string `json:"headers"`
		Notification tagged            `json:"notification,omitzero"`
		Options      struct {
			Link string `json:"link"`
		} `json:"fcmOptions,omitzero"`
	} `json:"webpush"`
}

// tagged makes a repeat replace the notification on show. A collapse key would not
// do: FCM keeps only four for a device that is offline, and drops the other messages.
type tagged struct {
	Tag string `json:"tag"`
}

func newMessage(request *providers.Request) (*message, error) {
	notification, err := push.NewNotification(request)
	if err != nil {
		return nil, err
	}
	m := &message{Token: request.To, Notification: notification.Alert, Data: make(map[string]string, len(notification.Data))}
	for key, value := range notification.Data {
		if reservedKey.MatchString(key) {
			return nil, errors.New(`FCM reserves the data keys "from" and "message_type", and those that start with "google." or "gcm."`)
		}
		m.Data[key] = push.Text(value)
	}

	m.Android.Priority, m.Android.TTL = "NORMAL", strconv.Itoa(push.TTL(request))+"s"
	if notification.Urgent() {
		m.Android.Priority = "HIGH"
	}
	m.APNs.Payload.APS, m.APNs.Headers = notification.Apple()
	m.APNs.Payload.APS.Alert = nil // FCM fills it in from the notification.
	m.WebPush.Headers = push.WebHeaders(request)
	if notification.Alert != nil {
		m.Android.Notification.Tag, m.WebPush.Notification.Tag = request.DedupeKey, request.DedupeKey
		if link := request.Content.URL; strings.HasPrefix(link, "https://") { // FCM refuses any other.
			m.WebPush.Options.Link = link
		}
	}
	return m, nil
}

// surelyFits counts as APNs does, which gets the text as JSON and with keys of FCM's own.
func (m *message) surelyFits() bool {
	const addedByFCM = 512
	alert, _ := json.Marshal(m.Notification) // Strings always encode.
	data, _ := json.Marshal(m.Data)
	return len(alert)+len(data)+addedByFCM <= maxPayload
}

func (m *message) size() (size int) {
	if alert := m.Notification; alert != nil {
		size = len(alert.Title) + len(alert.Body)
	}
	for key, value := range m.Data {
		size += len(key) + len(value)
	}
	return size
}
