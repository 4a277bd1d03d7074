package manage

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/bulk"
	"github.com/pabal-dev/pabal/internal/content"
)

func shortHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:4])
}

// withSuffix stays within limit by putting a hash in place of the end of a long name.
func withSuffix(name, suffix string, limit int) string {
	if len(name)+len(suffix) > limit {
		hash := shortHash(name)
		name = strings.ToValidUTF8(name[:limit-len(suffix)-len(hash)], "") + hash
	}
	return name + suffix
}

// retryName is the same whenever the same deliveries of the same object are retried.
func retryName(source metav1.Object, indexes []int) string {
	suffix := ".retry-" + shortHash(string(source.GetUID())+bulk.FormatRanges(indexes))
	return withSuffix(source.GetName(), suffix, validation.DNS1123SubdomainMaxLength)
}

// retryKey is the idempotency key of a delivery's retry, whichever others it is copied with. Once the
// source and its marks are gone, it is what finds the retry, and what lets only one of two copies be sent.
func retryKey(source metav1.Object, index int) string {
	return withSuffix(source.GetName(), fmt.Sprintf("/retry-%s-%d", shortHash(string(source.GetUID())), index), longestKey)
}

// retriesOf names the retries of a send. No send of a file has a dot in its name.
func retriesOf(send string) string {
	return withSuffix(send, ".retry", validation.DNS1123LabelMaxLength)
}

func (r *RetryRules) copyMessage(source *v1alpha1.Message) *v1alpha1.Message {
	again := &v1alpha1.Message{ObjectMeta: metav1.ObjectMeta{Namespace: source.Namespace, Name: retryName(source, []int{0})}, Spec: source.Spec}
	r.renew(&again.Spec.DeliverySpec, retryKey(source, 0))
	return again
}

// copyBatch keeps each entry's row, so that a second failure is still told by the row of the file.
func (r *RetryRules) copyBatch(source *v1alpha1.MessageBatch, indexes []int) (*v1alpha1.MessageBatch, error) {
	lines, err := content.Lines(&source.Spec)
	if err != nil {
		return nil, err
	}
	var entries bytes.Buffer
	encoder := json.NewEncoder(&entries)
	encoder.SetEscapeHTML(false)
	var rows []int
	sourceRows := bulk.Rows(source, len(lines))
	for _, index := range indexes {
		entry, err := content.DecodeSpec(lines[index])
		if err == nil {
			r.renew(&entry.DeliverySpec, retryKey(source, index))
			err = encoder.Encode(entry)
		}
		if err != nil {
			return nil, fmt.Errorf("copying %s:%d: %w", source.Name, index, err)
		}
		if sourceRows != nil {
			rows = append(rows, sourceRows[index])
		}
	}

	again := &v1alpha1.MessageBatch{
		ObjectMeta: metav1.ObjectMeta{Namespace: source.Namespace, Name: retryName(source, indexes)},
		Spec:       v1alpha1.MessageBatchSpec{DeliverySpec: source.Spec.DeliverySpec, EntriesGzip: content.Compress(entries.Bytes())},
	}
	r.renew(&again.Spec.DeliverySpec, "")
	if rows != nil {
		metav1.SetMetaDataAnnotation(&again.ObjectMeta, bulk.RowsAnnotation, bulk.FormatRanges(rows))
	}
	if send := cmp.Or(source.Labels[v1alpha1.SendLabel], source.Labels[retryLabel]); send != "" {
		metav1.SetMetaDataLabel(&again.ObjectMeta, retryLabel, retriesOf(send))
	}
	return again, nil
}

// copyEntry makes a Message of a delivery whose object is gone, with what it had from its batch.
func (r *RetryRules) copyEntry(source metav1.Object, index int, entry *content.Entry) (again *v1alpha1.Message, err error) {
	again = &v1alpha1.Message{ObjectMeta: metav1.ObjectMeta{Namespace: source.GetNamespace(), Name: retryName(source, []int{index})}, Spec: entry.MessageSpec}
	r.renew(&again.Spec.DeliverySpec, retryKey(source, index))
	if entry.DefaultVariables != nil && entry.Template != "" {
		again.Spec.Variables, err = merged(entry.DefaultVariables, entry.Variables)
	}
	return again, err
}

// merged lets later layers win by top-level name, as a template does.
func merged(layers ...*v1alpha1.Values) (*v1alpha1.Values, error) {
	byName := map[string]json.RawMessage{}
	for _, layer := range layers {
		if layer == nil {
			continue
		}
		encoded, err := json.Marshal(layer)
		if err = errors.Join(err, json.Unmarshal(encoded, &byName)); err != nil {
			return nil, err
		}
	}
	encoded, err := json.Marshal(byName)
	values := &v1alpha1.Values{}
	return values, errors.Join(err, json.Unmarshal(encoded, values))
}
