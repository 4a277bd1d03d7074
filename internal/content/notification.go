package content

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// MaxNotificationVariables is what a Notification's variables may take as JSON. Each of its batches repeats them.
const MaxNotificationVariables = 64 << 10

// CheckNotification holds a stored spec to the rules that the CRD cannot state.
func CheckNotification(spec *v1alpha1.NotificationSpec) error {
	if spec.Variables != nil && len(spec.Variables.Raw) > MaxNotificationVariables {
		return fmt.Errorf("variables take %d KiB as JSON, and the limit is %d KiB", (len(spec.Variables.Raw)+1023)>>10, MaxNotificationVariables>>10)
	}
	return checkStoredValues(&v1alpha1.DeliverySpec{Variables: spec.Variables})
}

// NotificationFingerprint is equal for two Notifications that ask for the same.
func NotificationFingerprint(spec *v1alpha1.NotificationSpec) []byte {
	frozen := *spec
	frozen.Suspend, frozen.Cancel, frozen.TTLAfterFinished = false, false, nil
	frozen.Variables = respelled(frozen.Variables)
	encoded, _ := json.Marshal(&frozen) // What was decoded from JSON encodes again.
	sum := sha256.Sum256(encoded)
	return sum[:]
}
