package source

import (
	"maps"

	"github.com/prometheus/client_golang/prometheus"
)

var (
	readyDesc = prometheus.NewDesc("pabal_source_ready",
		"1 while a source reads, or is suspended.", []string{"source_namespace", "source"}, nil)
	lagDesc = prometheus.NewDesc("pabal_source_lag_records",
		"Records at the broker that are not acknowledged.", []string{"source_namespace", "source"}, nil)
	recordsDesc = prometheus.NewDesc("pabal_source_records_total",
		"Records that were settled, by how.", []string{"source_namespace", "source", "outcome"}, nil)
)

// Describe implements prometheus.Collector.
func (*Sources) Describe(descs chan<- *prometheus.Desc) {
	descs <- readyDesc
	descs <- lagDesc
	descs <- recordsDesc
}

// Collect implements prometheus.Collector.
func (s *Sources) Collect(metrics chan<- prometheus.Metric) {
	s.mu.Lock()
	all := maps.Clone(s.running)
	s.mu.Unlock()
	for key, version := range all {
		health, ready := version.read(), 0.0
		if (health.Outage == nil && health.Pause == nil) || (health.Outage != nil && health.Outage.Reason == ReasonSuspended) {
			ready = 1
		}
		metrics <- prometheus.MustNewConstMetric(readyDesc, prometheus.GaugeValue, ready, key.Namespace, key.Name)
		if health.Lag != nil {
			metrics <- prometheus.MustNewConstMetric(lagDesc, prometheus.GaugeValue, float64(*health.Lag), key.Namespace, key.Name)
		}
		for outcome, n := range map[string]int64{"accepted": health.Accepted, "repeated": health.Repeated, "rejected": health.Rejected} {
			metrics <- prometheus.MustNewConstMetric(recordsDesc, prometheus.CounterValue, float64(n), key.Namespace, key.Name, outcome)
		}
	}
}
