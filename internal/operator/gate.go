package operator

import (
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/pabal-dev/pabal/internal/audience/gate"
)

func (o *operator) gate() *gate.Gate {
	return &gate.Gate{DB: o.db, Types: o.types, Links: o.links, Clock: clock.RealClock{}, Log: ctrl.Log.WithName("gate")}
}
