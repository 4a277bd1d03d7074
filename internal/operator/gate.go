package operator

import (
	"context"

	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/pabal-dev/pabal/internal/audience/gate"
	"github.com/pabal-dev/pabal/internal/audience/preferences"
)

func (o *operator) gate() *gate.Gate {
	return &gate.Gate{DB: o.db, Types: o.types, Links: o.links, Clock: clock.RealClock{}, Log: ctrl.Log.WithName("gate")}
}

func (o *operator) setupPreferences(context.Context) error {
	(&preferences.Server{DB: o.db, Types: o.types, Keyring: o.links.Keyring, Log: ctrl.Log.WithName("preferences")}).Route(o.public)
	return nil
}
