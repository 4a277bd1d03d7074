package dev

import (
	"context"
	"time"

	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/internal/console/session"
	"github.com/pabal-dev/pabal/internal/localplane"
	"github.com/pabal-dev/pabal/internal/signing"
)

// consolePath signs an administrator in. It is made here, and not by the API, so that it can wait a day to be opened.
func consolePath(ctx context.Context, plane *localplane.Plane, operatorNamespace string) (string, error) {
	kube, err := client.New(plane.Config, client.Options{})
	if err != nil {
		return "", err
	}
	sessions := session.Keeper{Keyring: &signing.Keyring{}, Clock: clock.RealClock{}}
	if _, err := sessions.Keyring.Load(ctx, kube, operatorNamespace); err != nil {
		return "", err
	}
	admin := &user.DefaultInfo{Name: "admin", Groups: []string{user.SystemPrivilegedGroup}}
	ticket, err := sessions.Ticket(admin, nil, session.MaxLifetime, time.Time{})
	return session.LinkPath(ticket), err
}
