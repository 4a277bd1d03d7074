package overload_test

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/internal/store"
	"github.com/pabal-dev/pabal/test/harness"
)

// figure is one thing that is measured. etcd's are beyond what it held before the flood.
type figure int

const (
	// etcdFile is the size of etcd's database, which is what its quota limits.
	etcdFile figure = iota
	etcdInUse
	// charged is what the operator believes that it has spent.
	charged
	memory
	accepted
	refused
	arrived
	figures
)

type reading struct {
	at     time.Duration
	values [figures]float64
}

type gauges struct {
	etcdURL, operatorURL string
	noisy                *caller
	vendor               *vendor

	began              time.Time
	budget, etcdBefore float64
	readings           []reading
}

func newGauges(cluster *harness.Cluster, operator *harness.Operator, noisy *caller, vendor *vendor) *gauges {
	g := &gauges{etcdURL: cluster.Environment.ControlPlane.Etcd.URL.JoinPath("metrics").String(), operatorURL: operator.MetricsURL, noisy: noisy, vendor: vendor}
	g.budget, g.etcdBefore = scrape(g.operatorURL)("pabal_store_budget_bytes"), scrape(g.etcdURL)("etcd_mvcc_db_total_size_in_bytes")
	g.began = time.Now()
	g.read()
	return g
}

// scrape returns a reader of the series that have no labels.
func scrape(url string) func(name string) float64 {
	text, err := harness.Fetch(url)
	Expect(err).NotTo(HaveOccurred())
	return func(name string) float64 {
		_, rest, _ := strings.Cut(text, "\n"+name+" ")
		number, _, _ := strings.Cut(rest, "\n")
		value, err := strconv.ParseFloat(number, 64)
		Expect(err).NotTo(HaveOccurred(), name)
		return value
	}
}

func (g *gauges) read() {
	etcd, operator := scrape(g.etcdURL), scrape(g.operatorURL)
	g.readings = append(g.readings, reading{time.Since(g.began), [figures]float64{
		etcdFile:  etcd("etcd_mvcc_db_total_size_in_bytes") - g.etcdBefore,
		etcdInUse: etcd("etcd_mvcc_db_total_size_in_use_in_bytes") - g.etcdBefore,
		charged:   operator("pabal_store_live_bytes") + operator("pabal_store_history_bytes"),
		memory:    operator("process_resident_memory_bytes"),
		accepted:  float64(g.noisy.deliveries()),
		refused:   float64(g.noisy.count(http.StatusTooManyRequests)),
		arrived:   float64(g.vendor.normal.Load()),
	}})
}

func (g *gauges) last() reading { return g.readings[len(g.readings)-1] }

// full is the first reading after a 429, or -1.
func (g *gauges) full() int {
	return slices.IndexFunc(g.readings, func(r reading) bool { return r.values[refused] > 0 })
}

// enough reports whether the flood has gone on for long enough.
func (g *gauges) enough(probes int) bool {
	if *duration > 0 {
		return g.last().at >= *duration
	}
	// The first 429 may be for a backlog. Only once that is sent is the store full enough for early deletion.
	return g.last().at > 2*patience || (probes == shortProbes && g.last().values[charged] >= g.budget*store.ShedsFrom/100)
}

// peak is the highest value between two shares of the run's time.
func (g *gauges) peak(f figure, from, to float64) (peak float64) {
	for _, r := range g.readings {
		if share := float64(r.at) / float64(g.last().at); from <= share && share <= to {
			peak = max(peak, r.values[f])
		}
	}
	return peak
}

func (g *gauges) String() string {
	const mib, rows = 1 << 20, 10
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "time\tetcd's file\tin use\tcharged\tmemory\taccepted\t429s\tarrived\t")
	for row := range rows {
		r := g.readings[(row+1)*(len(g.readings)-1)/rows]
		v := r.values
		fmt.Fprintf(table, "%s\t%.1f\t%.1f\t%.1f\t%.0f\t%.0f\t%.0f\t%.0f\t\n", r.at.Round(time.Second),
			v[etcdFile]/mib, v[etcdInUse]/mib, v[charged]/mib, v[memory]/mib, v[accepted], v[refused], v[arrived])
	}
	Expect(table.Flush()).To(Succeed())

	last := g.last()
	fmt.Fprintf(&text, "etcd grew by at most %.1f MiB, with a budget of %.0f MiB\n", g.peak(etcdFile, 0, 1)/mib, g.budget/mib)
	fmt.Fprintf(&text, "memory peaked at %.0f MiB in the first half, and at %.0f MiB in the second\n", g.peak(memory, 0, 0.5)/mib, g.peak(memory, 0.5, 1)/mib)
	if g.full() >= 0 {
		full := g.readings[g.full()]
		fmt.Fprintf(&text, "%.0f were accepted a second until the first 429, after %s\n", full.values[accepted]/full.at.Seconds(), full.at.Round(time.Second))
	}
	// The budget covers ten minutes, so a run's last ten show what it lets through for good.
	from := g.readings[slices.IndexFunc(g.readings, func(r reading) bool { return r.at >= last.at-10*time.Minute })]
	fmt.Fprintf(&text, "%.0f deliveries a second were sustained over the last %s",
		(last.values[arrived]-from.values[arrived])/(last.at-from.at).Seconds(), (last.at - from.at).Round(time.Second))
	return text.String()
}
