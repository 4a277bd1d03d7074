// Package advert is how the operator tells the commands where its API is.
package advert

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/retry"
)

const (
	// Name is the ConfigMap, in the operator's namespace, that every authenticated user may read.
	Name = "pabal-api"
	key  = "api.json"
	// maxLocal bounds what processes that were killed leave behind.
	maxLocal = 16
)

// Advert is what the replicas have said of themselves.
type Advert struct {
	// URL is the operator's --api-url.
	URL string `json:"url,omitempty"`
	// Port and TLS are how a pod serves the API.
	Port int  `json:"port,omitempty"`
	TLS  bool `json:"tls,omitempty"`
	// Local lists the replicas that run outside a pod, newest first. Some may be gone.
	Local []Local `json:"local,omitempty"`
}

// Read returns an empty advert if no operator has published one.
func Read(ctx context.Context, maps corev1client.ConfigMapInterface) (Advert, error) {
	var advert Advert
	found, err := maps.Get(ctx, Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return advert, nil
	} else if err != nil {
		return advert, err
	}
	if err := json.Unmarshal([]byte(found.Data[key]), &advert); err != nil {
		return Advert{}, fmt.Errorf("the ConfigMap %s: %w", Name, err)
	}
	return advert, nil
}

// Publish replaces the advert, but keeps the local replicas that were there before.
func Publish(ctx context.Context, maps corev1client.ConfigMapInterface, own Advert) error {
	lostRace := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	return retry.OnError(retry.DefaultRetry, lostRace, func() error {
		found, err := maps.Get(ctx, Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			found, err = maps.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: Name}}, metav1.CreateOptions{})
		}
		if err != nil {
			return err
		}
		var before Advert
		_ = json.Unmarshal([]byte(found.Data[key]), &before) // What cannot be read is replaced.
		encoded, err := json.Marshal(own.after(before))
		if err != nil {
			return err
		}
		found.Data = map[string]string{key: string(encoded)}
		_, err = maps.Update(ctx, found, metav1.UpdateOptions{})
		return err
	})
}

func (a Advert) after(before Advert) Advert {
	others := slices.DeleteFunc(before.Local, func(old Local) bool {
		return slices.ContainsFunc(a.Local, func(own Local) bool { return own.URL == old.URL })
	})
	all := slices.Concat(a.Local, others)
	a.Local = all[:min(len(all), maxLocal)]
	return a
}
