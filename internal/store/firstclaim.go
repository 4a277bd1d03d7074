package store

import (
	"encoding/json"
	"reflect"
	"time"
	"weak"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/delivery"
)

// A status cannot be created along with its object. So a batch that is claimed
// as it is created carries the claim in an annotation, which stands for its
// records until the first status is written.
const firstClaimAnnotation = "pabal.dev/first-claim"

type firstClaim struct {
	Claimant    string           `json:"claimant"`
	Provider    string           `json:"provider"`
	Shared      bool             `json:"shared,omitempty"`
	Channel     v1alpha1.Channel `json:"channel"`
	LeaseMillis int32            `json:"leaseMillis"`
}

// ClaimOnCreation makes creating a batch the claim on each of its entries, as their claim number 1.
func ClaimOnCreation(batch *v1alpha1.MessageBatch, claim delivery.Claim) {
	encoded, _ := json.Marshal(firstClaim{ // It holds nothing that can fail to encode.
		Claimant: claim.Claimant, Provider: claim.Provider.Name, Shared: claim.Provider.Shared,
		Channel: claim.Channel, LeaseMillis: int32(claim.Lease.Milliseconds()),
	})
	metav1.SetMetaDataAnnotation(&batch.ObjectMeta, firstClaimAnnotation, string(encoded))
}

// firstRecord is that of each entry of a batch whose status has none.
func firstRecord(batch *v1alpha1.MessageBatch) delivery.Record {
	record := delivery.New()
	var claim firstClaim
	// A batch from a backup has lost the status that replaced the claim.
	_, restored := batch.Labels[veleroRestoreLabel]
	text := batch.Annotations[firstClaimAnnotation]
	const longest = 512
	if restored || text == "" || len(text) > longest || json.Unmarshal([]byte(text), &claim) != nil || claim.Claimant == "" {
		return record
	}
	created := batch.CreationTimestamp.Time
	record.Claim(&delivery.Policy{MaxAttempts: 1, ExpiresAt: created.Add(time.Second)}, delivery.Claim{
		Claimant: claim.Claimant, Provider: delivery.ProviderID{Name: claim.Provider, Shared: claim.Shared},
		Channel: claim.Channel, Lease: time.Duration(claim.LeaseMillis) * time.Millisecond,
	}, created)
	return record
}

// MatchesPreview reports whether a batch has the spec of a view that was opened
// before it was created. If so it takes that view's entries, instead of decoding them again.
func (o *Object) MatchesPreview(preview *View) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	stored, isBatch := o.document.(batchDocument)
	if !isBatch || !reflect.DeepEqual(&stored.Spec, &preview.document.(batchDocument).Spec) {
		return false
	}
	o.decoded = weak.Make(preview.decoded)
	return true
}

// ClaimedOnCreation reports whether ClaimOnCreation was called on a batch.
func ClaimedOnCreation(batch *v1alpha1.MessageBatch) bool {
	return batch.Annotations[firstClaimAnnotation] != ""
}
