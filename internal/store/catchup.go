package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	metadataList = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"
	listPage     = "500"
)

// CatchUp returns once the store has all that was stored before the call, however far its watch lags.
func (s *Store) CatchUp(ctx context.Context) error {
	for _, kind := range []Kind{KindMessage, KindBatch} {
		for next, more := "", true; more; more = next != "" {
			page, err := s.api.listMetadata(ctx, kind, next)
			for i := 0; err == nil && i < len(page.Items); i++ {
				err = s.awaitVersion(ctx, kind, &page.Items[i])
			}
			if err != nil {
				return fmt.Errorf("catching up with the %s: %w", kind.resource(), err)
			}
			next = page.Continue
		}
	}
	return nil
}

func (s *Store) awaitVersion(ctx context.Context, kind Kind, listed *metav1.PartialObjectMetadata) error {
	key := Key{Kind: kind, ObjectKey: client.ObjectKeyFromObject(listed)}
	return wait.PollUntilContextCancel(ctx, 20*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		if object := s.Lookup(key); object != nil {
			if last, _ := object.Last(); CompareVersions(last, listed) >= 0 {
				return true, nil
			}
		}
		// The watch may never bring an object that was deleted since.
		_, err := s.api.get(ctx, key)
		if errors.Is(goneIfNotFound(err, key), ErrGone) {
			return true, nil
		}
		return false, err
	})
}

func (a *api) listMetadata(ctx context.Context, kind Kind, next string) (page metav1.PartialObjectMetadataList, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	raw, err := a.client.Get().Resource(kind.resource()).Param("limit", listPage).Param("continue", next).SetHeader("Accept", metadataList).DoRaw(ctx)
	if err == nil {
		err = json.Unmarshal(raw, &page)
	}
	return page, err
}
