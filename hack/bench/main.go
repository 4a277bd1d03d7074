// Command bench measures Pabal beside a baseline, in one run on one machine.
// Only the ratios carry over to another run: see docs/performance.md.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// scenario measures one thing.
type scenario struct {
	name string
	unit string
	// lowerIsBetter is true for times and sizes.
	lowerIsBetter bool
	// baseline says what Pabal is compared with.
	baseline string
	// onRequest scenarios take minutes, and run only when named.
	onRequest bool
	run       func(context.Context, *rig) (measurement, error)
}

type measurement struct {
	pabal, baseline float64
	// notes are further figures of the same run.
	notes string
}

var scenarios = append([]scenario{
	{name: "message", unit: "a second", baseline: "a bare client's create, claim and result", run: messageRate},
	{name: "latency", unit: "ms at p50", lowerIsBetter: true, baseline: "a bare client's create and claim", run: messageLatency},
	{name: "bulk-http", unit: "a second", baseline: "River, bulk insert", run: bulkHTTP},
	{name: "bulk-http-50ms", unit: "a second", baseline: "River, bulk insert", run: bulkSlowHTTP},
	{name: "bulk-smtp", unit: "a second", baseline: "a bare net/smtp client", run: bulkSMTP},
	{name: "bulk-push", unit: "a second", baseline: "a bare HTTP/2 client", run: bulkPush},
	{name: "critical", unit: "ms at p99", lowerIsBetter: true, baseline: "the limit", run: criticalDuringBulk},
	{name: "rest", unit: "a second", baseline: "River, single inserts", run: restRate},
	{name: "kafka", unit: "a second", baseline: "Pabal's own bulk-http", run: kafkaRate},
	{name: "replicas", unit: "a second", baseline: "one replica", run: replicaRate},
	{name: "cost", unit: "µs of CPU in a batch", lowerIsBetter: true, baseline: "a Message", onRequest: true, run: cost},
	{name: "fanout", unit: "a second", baseline: "River, bulk insert", onRequest: true, run: fanOut},
	{name: "fanout-critical", unit: "ms at p99", lowerIsBetter: true, baseline: "the limit", onRequest: true, run: criticalDuringFanOut},
	{name: "million", unit: "MB of memory", lowerIsBetter: true, baseline: "the limit", onRequest: true, run: million},
	{name: "history", unit: "ms at p99", lowerIsBetter: true, baseline: "the limit", onRequest: true, run: history},
	{name: "stats", unit: "ms at worst", lowerIsBetter: true, baseline: "the limit", onRequest: true, run: statistics},
	{name: "idle", unit: "thousandths of a core", lowerIsBetter: true, baseline: "the limit", onRequest: true, run: idle},
	{name: "wide-lookups", unit: "ms for all of them", lowerIsBetter: true, baseline: "with a tenth stored", onRequest: true, run: questions},
}, wideScenarios()...)

var (
	asJSON      = flag.Bool("json", false, "print one JSON object for each scenario")
	only        = flag.String("scenario", "", "scenarios to run, separated by commas; wide stands for all that begin so (default all but the long ones)")
	rounds      = flag.Int("rounds", 1, "run each scenario this often, and report the median round")
	pace        = flag.Int("pace", 50, "Messages a second in the scenarios latency and critical")
	scale       = flag.Float64("scale", 1, "multiply each scenario's number of messages")
	withArchive = flag.Bool("archive", true, "run Pabal with its Postgres archive")
	profile     = flag.String("pprof-address", "", "have the operator serve Go's profiler here")
)

func scaled(n int) int { return max(1, int(float64(n)**scale)) }

func main() {
	if len(os.Args) > 1 && os.Args[1] == receiverCommand {
		serveReceiver()
		return
	}
	if len(os.Args) > 2 && os.Args[1] == kafkaCommand {
		serveKafka(os.Args[2])
		return
	}
	flag.Parse()
	log.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := runAll(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func runAll(ctx context.Context) error {
	chosen, err := choose(*only)
	if err != nil {
		return err
	}
	if err := buildPrograms(ctx); err != nil {
		return err
	}
	for _, s := range chosen {
		measured, err := s.measure(ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		if err := s.print(measured); err != nil {
			return err
		}
	}
	return nil
}

func choose(names string) ([]scenario, error) {
	if names == "" {
		return slices.DeleteFunc(slices.Clone(scenarios), func(s scenario) bool { return s.onRequest }), nil
	}
	var chosen []scenario
	for name := range strings.SplitSeq(names, ",") {
		before := len(chosen)
		var known []string
		for _, s := range scenarios {
			if known = append(known, s.name); s.name == name || (name == "wide" && strings.HasPrefix(s.name, "wide-")) {
				chosen = append(chosen, s)
			}
		}
		if len(chosen) == before {
			return nil, fmt.Errorf("there is no scenario %q: there are %s", name, strings.Join(known, ", "))
		}
	}
	return chosen, nil
}

// measure returns the round whose ratio is the median.
func (s scenario) measure(ctx context.Context) (measurement, error) {
	all := make([]measurement, max(*rounds, 1))
	for round := range all {
		var err error
		if all[round], err = withRig(ctx, s.run); err != nil {
			return measurement{}, err
		}
	}
	slices.SortFunc(all, func(a, b measurement) int { return cmp.Compare(s.ratio(a), s.ratio(b)) })
	median := all[(len(all)-1)/2]
	if len(all) > 1 {
		median.notes += fmt.Sprintf(" The ratios of %d rounds ran from %.2f to %.2f.", len(all), s.ratio(all[0]), s.ratio(all[len(all)-1]))
	}
	return median, nil
}

// ratio is above 1 where Pabal is better.
func (s scenario) ratio(m measurement) float64 {
	if s.lowerIsBetter {
		return m.baseline / m.pabal
	}
	return m.pabal / m.baseline
}

func (s scenario) print(m measurement) error {
	ratio := s.ratio(m)
	if !*asJSON {
		_, err := fmt.Printf("%-20s Pabal %.1f %s; %s %.1f; ratio %.2f. %s\n", s.name, m.pabal, s.unit, s.baseline, m.baseline, ratio, m.notes)
		return err
	}
	if m.notes != "" {
		fmt.Fprintln(os.Stderr, m.notes)
	}
	return json.NewEncoder(os.Stdout).Encode(struct {
		Scenario string  `json:"scenario"`
		Pabal    float64 `json:"pabal"`
		Baseline float64 `json:"baseline"`
		Ratio    float64 `json:"ratio"`
	}{s.name, m.pabal, m.baseline, ratio})
}
