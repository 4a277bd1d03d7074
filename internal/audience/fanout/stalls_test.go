package fanout

import (
	"context"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience"
	"github.com/pabal-dev/pabal/internal/content/templates"
	"github.com/pabal-dev/pabal/internal/store"
)

var _ = It("asks for no pass while it lacks its type, its template or room, and is woken once by each", func(ctx context.Context) {
	budget := store.NewBudget(100_000, clock.RealClock{})
	budget.Replace("shop", 0, 1)
	budget.Reserve("shop", 90_000)
	objects, err := store.New(&rest.Config{}, budget, logr.Discard()) // Only its budget is used.
	Expect(err).NotTo(HaveOccurred())
	var woken []string
	engine := New(Options{
		Store: objects, Types: audience.NewTypes(), Templates: templates.NewLibrary(),
		Moved: func(_ context.Context, key types.NamespacedName) { woken = append(woken, key.String()) },
	})
	DeferCleanup(engine.orphans.ShutDown)

	for _, stage := range []struct {
		reason v1alpha1.Reason
		end    func()
	}{
		{v1alpha1.ReasonNoType, func() { engine.Types.Put("shop", "post", &v1alpha1.NotificationTypeSpec{Template: "post"}) }},
		{v1alpha1.ReasonNoTemplate, func() {
			engine.Templates.Put("shop", "post", &v1alpha1.MessageTemplateSpec{Variants: []v1alpha1.TemplateVariant{{Channel: "sms", Content: v1alpha1.Content{Body: "Hi"}}}})
		}},
		{v1alpha1.ReasonStoreFull, func() { budget.Reserve("shop", -90_000) }},
	} {
		p := &pass{Engine: engine, namespace: "shop", kinds: map[string]*kind{}, now: time.Now()}
		a := &advance{object: &v1alpha1.Notification{}, event: &event{name: "n", typeName: "post", created: p.now.Add(-time.Hour)}}
		if stage.reason == v1alpha1.ReasonStoreFull {
			a.event.Open = 1 // Without a page on its way it would be let through.
		}
		a.waits = p.obstacle(a)
		p.conclude(a)
		Expect(a.step.Status.Reason).To(Equal(stage.reason))
		Expect(a.step.Again).To(BeNumerically(">=", time.Minute))

		woken = nil
		Expect(engine.wakeStalled(ctx)).To(Succeed())
		Expect(woken).To(BeEmpty())
		stage.end()
		for range 2 {
			Expect(engine.wakeStalled(ctx)).To(Succeed())
		}
		Expect(woken).To(ConsistOf("shop/n"))
	}
})
