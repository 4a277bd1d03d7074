package faults_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	"github.com/prometheus/procfs"
	"k8s.io/apimachinery/pkg/util/wait"
)

// A fault comes every two seconds, or as seldom as the machine needs to keep up with the load.
const (
	stepsPerFault = 10
	stepLength    = 200 * time.Millisecond
	// mostBehind is how many faults' worth of load may be waiting when the next one comes.
	mostBehind = 10
)

// timetable has a channel for each step of the run, which is closed when the step begins.
type timetable []chan struct{}

// due is when the ith of n orders is placed. Rare ones come just before a fault.
func (t timetable) due(i, n int) <-chan struct{} {
	step := i * len(t) / n
	if n*stepsPerFault <= len(t) {
		step -= step % stepsPerFault
	}
	return t[step]
}

func (t timetable) release() {
	for _, step := range t {
		time.Sleep(stepLength)
		close(step)
	}
}

// fault is one kind of trouble.
type fault struct {
	name string
	// weight is how many of twenty faults are of this kind.
	weight  int
	longest time.Duration
	// part is held meanwhile. Faults of different parts overlap.
	part func(*replica) *sync.Mutex
	// cause returns what ends the fault.
	cause func(*replica) (end func())
}

// storm is the faults of one run. The seed decides their order, victims and lengths.
type storm struct {
	*site
	timetable timetable
	random    *rand.Rand
	kinds     []fault
	caused    map[string]int
}

func newStorm(s *site, seed uint64, faults int) *storm {
	storm := &storm{site: s, timetable: make(timetable, faults*stepsPerFault), random: rand.New(rand.NewPCG(seed, 0)), caused: map[string]int{}}
	for i := range storm.timetable {
		storm.timetable[i] = make(chan struct{})
	}
	var controlPlane, database, weather sync.Mutex
	victim := func(r *replica) *sync.Mutex { return &r.troubled }
	whole := func(part *sync.Mutex) func(*replica) *sync.Mutex { return func(*replica) *sync.Mutex { return part } }
	plane := s.Environment.ControlPlane
	storm.kinds = []fault{
		{"SIGKILL", 4, 0, victim, endBy(syscall.SIGKILL)},
		{"SIGTERM", 3, 0, victim, endBy(syscall.SIGTERM)},
		// The longest outlast both the lease and a claim.
		{"SIGSTOP", 3, 14 * time.Second, victim, freeze},
		{"API server restart", 1, time.Second, whole(&controlPlane), crash(plane.APIServer.Path, plane.APIServer)},
		{"etcd restart", 1, 2 * time.Second, whole(&controlPlane), crash(plane.Etcd.Path, plane.Etcd)},
		{"Postgres outage", 2, 4 * time.Second, whole(&database), s.crashPostgres},
		{"429s", 1, 2 * time.Second, whole(&weather), s.vendor.spell(throttle)},
		{"5xx", 1, 2 * time.Second, whole(&weather), s.vendor.spell(fail)},
		{"hangs", 2, time.Second, whole(&weather), s.vendor.spell(hang)},
		{"lost replies", 2, time.Second, whole(&weather), s.vendor.spell(loseReply)},
	}
	return storm
}

// plan has each kind once before any comes again, so that a short run meets them all.
func (s *storm) plan(faults int) []fault {
	plan := append([]fault{}, s.kinds...)
	for len(plan) < faults {
		var deck []fault
		for _, kind := range s.kinds {
			for range kind.weight {
				deck = append(deck, kind)
			}
		}
		s.shuffle(deck)
		plan = append(plan, deck...)
	}
	s.shuffle(plan[:len(s.kinds)])
	return plan[:faults]
}

func (s *storm) shuffle(faults []fault) {
	s.random.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
}

// blow releases the load step by step, and returns when the last fault has ended.
func (s *storm) blow(ctx context.Context, letters int) {
	var ending sync.WaitGroup
	defer ending.Wait()
	plan := s.plan(len(s.timetable) / stepsPerFault)
	for n, fault := range plan {
		victim, length := s.fleet[s.random.IntN(replicas)], time.Duration(float64(fault.longest)*(1+3*s.random.Float64())/4)
		part := fault.part(victim)
		part.Lock()
		// A fault should meet sends under way. If none come, the audit will say what is stuck.
		s.await(ctx, 10*time.Second, func() bool { return s.vendor.heard.Load() >= int64(max(n/2, n-mostBehind)*letters/len(plan)) })
		requests := s.vendor.requests.Load()
		steps := s.timetable[n*stepsPerFault:][:stepsPerFault]
		close(steps[0])
		ending.Go(func() { steps[1:].release() })
		next := time.After(stepsPerFault * stepLength)
		underWay := s.random.Int64N(int64(letters/len(plan)/10 + 1))
		s.await(ctx, 3*time.Second, func() bool { return s.vendor.requests.Load() > requests+underWay })

		GinkgoWriter.Printf("%s fault %d: %s for %s\n", time.Now().Format(time.StampMilli), n+1, fault.name, length.Round(time.Millisecond))
		end := fault.cause(victim)
		s.caused[fault.name]++
		ending.Go(func() {
			defer GinkgoRecover()
			defer part.Unlock()
			time.Sleep(length)
			end()
		})
		<-next
	}
}

// await gives up after a while, so that some faults also fall within the recovery from others.
func (*storm) await(ctx context.Context, atMost time.Duration, holds func() bool) {
	_ = wait.PollUntilContextTimeout(ctx, 5*time.Millisecond, atMost, true, func(context.Context) (bool, error) { return holds(), nil })
}

func (s *storm) String() string {
	var counts []string
	for _, kind := range s.kinds {
		counts = append(counts, fmt.Sprintf("%s %d", kind.name, s.caused[kind.name]))
	}
	return "faults: " + strings.Join(counts, ", ")
}

func endBy(signal syscall.Signal) func(*replica) func() {
	return func(r *replica) func() {
		life := r.signal(signal)
		return func() { Eventually(life, patience).Should(gexec.Exit(), "a replica outlived %s", signal) }
	}
}

func freeze(r *replica) (end func()) {
	life := r.signal(syscall.SIGSTOP)
	return func() { life.Signal(syscall.SIGCONT) }
}

func (s *site) crashPostgres(*replica) (end func()) {
	Expect(s.postgres.Crash()).To(Succeed())
	return func() { Expect(s.postgres.Resume(context.Background())).To(Succeed()) }
}

type server interface {
	Start() error
	Stop() error
}

// crash kills a program of the control plane, and starts it again on its data.
func crash(path string, program server) func(*replica) func() {
	return func(*replica) func() {
		Expect(syscall.Kill(child(path), syscall.SIGKILL)).To(Succeed())
		return func() {
			Eventually(program.Stop).Should(Succeed()) // It only waits for the end.
			Expect(program.Start()).To(Succeed())
		}
	}
}

// child finds the process that this one started from a path, since envtest keeps its id to itself.
func child(path string) (pid int) {
	processes, err := procfs.AllProcs()
	Expect(err).NotTo(HaveOccurred())
	for _, process := range processes {
		if stat, err := process.Stat(); err == nil && stat.PPID == os.Getpid() {
			if arguments, _ := process.CmdLine(); len(arguments) > 0 && arguments[0] == path {
				return process.PID
			}
		}
	}
	Fail("no child runs " + path)
	panic("unreachable")
}
