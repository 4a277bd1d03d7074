package sender

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

var (
	vendorSeconds = prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name:    "pabal_vendor_request_duration_seconds",
		Help:    "How long calls to vendors took, by their outcome.",
		Buckets: []float64{.005, .025, .1, .25, .5, 1, 2.5, 5, 15, 60},
	}, []string{"provider_namespace", "provider", "outcome"})

	deliveriesDesc = prometheus.NewDesc("pabal_deliveries",
		"Deliveries in the objects that exist now.", []string{"phase", "reason"}, nil)
	backlogDesc = prometheus.NewDesc("pabal_backlog_deliveries",
		"Deliveries that are due and not claimed.", []string{"priority"}, nil)
	oldestDueDesc = prometheus.NewDesc("pabal_oldest_due_seconds",
		"How long the oldest delivery in the backlog has been due.", []string{"priority"}, nil)
	shardsDesc  = prometheus.NewDesc("pabal_shards", "Shards that this replica sends.", nil, nil)
	wantedDesc  = prometheus.NewDesc("pabal_shards_wanted", "Shards that there are, for all replicas together.", nil, nil)
	circuitDesc = prometheus.NewDesc("pabal_circuit_open",
		"1 while a provider's circuit is open.", []string{"provider_namespace", "provider"}, nil)
)

type laneMetrics struct{ provider types.NamespacedName }

func (m laneMetrics) observe(outcome v1alpha1.Outcome, took time.Duration) {
	vendorSeconds.WithLabelValues(m.provider.Namespace, m.provider.Name, string(outcome)).Observe(took.Seconds())
}

func (m laneMetrics) forget() {
	vendorSeconds.DeletePartialMatch(prometheus.Labels{"provider_namespace": m.provider.Namespace, "provider": m.provider.Name})
}

// Collectors returns the sender's metrics. No delivery is in those of two replicas.
func (s *Sender) Collectors() []prometheus.Collector {
	return []prometheus.Collector{vendorSeconds, gauges{s}}
}

type gauges struct{ sender *Sender }

func (gauges) Describe(descs chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{deliveriesDesc, backlogDesc, oldestDueDesc, shardsDesc, wantedDesc, circuitDesc} {
		descs <- desc
	}
}

func (g gauges) Collect(metrics chan<- prometheus.Metric) {
	if g.sender.running.Load() {
		for _, metric := range g.sender.readGauges(time.Now()) {
			metrics <- metric
		}
	}
}

func (s *Sender) readGauges(now time.Time) (metrics []prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		metrics = append(metrics, prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...))
	}
	s.mu.Lock()
	defer s.mu.Unlock()

	states := map[group]int32{}
	for g, n := range s.census.counts {
		states[group{phase: g.phase, reason: g.reason}] += n
	}
	if s.census.complete {
		for state, n := range states {
			gauge(deliveriesDesc, float64(n), string(state.phase), string(state.reason))
		}
	}

	standing := s.standing.Load()
	shards := len(standing.Shards)
	if standing.Lapsed(now) {
		shards = 0
	}
	gauge(wantedDesc, float64(standing.Count))
	if gauge(shardsDesc, float64(shards)); shards == 0 {
		return metrics
	}

	waiting, oldest := map[v1alpha1.Priority]int{}, map[v1alpha1.Priority]time.Duration{}
	for key, r := range s.routes {
		for element := r.backlogs.Front(); element != nil; element = element.Next() {
			b := element.Value.(*backlog)
			waiting[key.priority] += b.count
			oldest[key.priority] = max(oldest[key.priority], now.Sub(b.since))
		}
	}
	for _, priority := range v1alpha1.Priorities() {
		gauge(backlogDesc, float64(waiting[priority]), string(priority))
		gauge(oldestDueDesc, oldest[priority].Seconds(), string(priority))
	}

	for key, l := range s.lanes {
		open := 1.0
		if l.circuit.closed() {
			open = 0
		}
		gauge(circuitDesc, open, key.Namespace, key.Name)
	}
	return metrics
}
