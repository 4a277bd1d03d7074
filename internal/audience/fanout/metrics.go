package fanout

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// delay is how long the oldest of something has waited. The loop that looks at it anyway sets it.
type delay struct{ since atomic.Pointer[time.Time] }

// set passes over the epoch, which is the due time of what is to be looked at again at once.
func (d *delay) set(times []time.Time) {
	var oldest *time.Time
	for _, at := range times {
		if at.Unix() > 0 && (oldest == nil || at.Before(*oldest)) {
			oldest = &at
		}
	}
	d.since.Store(oldest)
}

func (d *delay) seconds() float64 {
	if since := d.since.Load(); since != nil {
		return time.Since(*since).Seconds()
	}
	return 0
}

// Collectors returns the engine's metrics, which are 0 unless it is started.
func (e *Engine) Collectors() []prometheus.Collector {
	return []prometheus.Collector{
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "pabal_outbox_oldest_seconds", Help: "Age of the oldest batch that Notifications have decided on, and that is not created yet.",
		}, e.outboxDelay.seconds),
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "pabal_release_delay_seconds", Help: "How long the oldest held event has been due for release.",
		}, e.releaseDelay.seconds),
	}
}

var (
	notificationsDesc = prometheus.NewDesc("pabal_notifications", "Notifications that have not ended.", []string{"phase", "reason"}, nil)
	heldDesc          = prometheus.NewDesc("pabal_held_events", "Events, by subscriber and channel, that wait for a digest, quiet hours or a cap.", nil, nil)
)

// Census counts the open Notifications as a watch tells of them, so a scrape reads neither objects nor Postgres.
type Census struct {
	mu   sync.Mutex
	open map[openState]int
	held int
}

type openState struct {
	phase  v1alpha1.Phase
	reason v1alpha1.Reason
}

// NewCensus returns a census that has seen nothing.
func NewCensus() *Census { return &Census{open: map[openState]int{}} }

// OnAdd implements cache.ResourceEventHandler.
func (c *Census) OnAdd(added any, _ bool) { c.OnUpdate(nil, added) }

// OnDelete implements cache.ResourceEventHandler.
func (c *Census) OnDelete(deleted any) {
	if missed, ok := deleted.(toolscache.DeletedFinalStateUnknown); ok {
		deleted = missed.Obj
	}
	c.OnUpdate(deleted, nil)
}

// OnUpdate implements cache.ResourceEventHandler.
func (c *Census) OnUpdate(before, after any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.add(before, -1)
	c.add(after, 1)
}

func (c *Census) add(object any, times int) {
	if n, ok := object.(*v1alpha1.Notification); ok && !n.Status.Phase.Finished() {
		c.open[openState{n.Status.Phase, n.Status.Reason}] += times
		c.held += times * int(n.Status.Held)
	}
}

// Describe implements prometheus.Collector.
func (*Census) Describe(descs chan<- *prometheus.Desc) {
	descs <- notificationsDesc
	descs <- heldDesc
}

// Collect implements prometheus.Collector.
func (c *Census) Collect(metrics chan<- prometheus.Metric) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for state, n := range c.open {
		metrics <- prometheus.MustNewConstMetric(notificationsDesc, prometheus.GaugeValue, float64(n), string(state.phase), string(state.reason))
	}
	metrics <- prometheus.MustNewConstMetric(heldDesc, prometheus.GaugeValue, float64(c.held))
}
