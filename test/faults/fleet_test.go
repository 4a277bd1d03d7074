package faults_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/pabal-dev/pabal/test/harness"
)

const (
	replicas      = 3
	leaseDuration = 4 * time.Second
	// storeBudget keeps a long run from waiting for compaction. The overload suite is about the budget.
	storeBudget = "1536Mi"
)

type fleet []*replica

// replica is started again on the same addresses whenever it ends, as a pod is.
type replica struct {
	apiURL, publicURL string
	// troubled is held by the fault that has the replica.
	troubled sync.Mutex

	mu sync.Mutex
	// lives are its processes, of which the last is the present one.
	lives []*gexec.Session
}

func startFleet(cluster *harness.Cluster, database harness.Database) (f fleet) {
	ctx, stop := context.WithCancel(context.Background())
	var kubelets sync.WaitGroup
	for range replicas {
		first := cluster.StartOperator(database.Flag(), "--leader-elect", "--shards=6", "--lease-duration="+leaseDuration.String(), "--store-budget="+storeBudget)
		r := &replica{apiURL: first.APIURL, publicURL: first.PublicURL, lives: []*gexec.Session{first.Session}}
		f = append(f, r)
		kubelets.Go(func() { r.keepRunning(ctx) })
	}
	DeferCleanup(func() {
		stop()
		kubelets.Wait()
		if CurrentSpecReport().Failed() {
			AddReportEntry("the replicas' logs", f.saveLogs())
		}
	})
	return f
}

func (r *replica) keepRunning(ctx context.Context) {
	defer GinkgoRecover()
	for {
		life := r.life()
		select {
		case <-ctx.Done():
			life.Kill().Wait(patience)
			return
		case <-life.Exited:
		}
		time.Sleep(time.Second)
		command := exec.Command(life.Command.Path, life.Command.Args[1:]...)
		command.Env = life.Command.Env
		next, err := gexec.Start(command, nil, nil)
		Expect(err).NotTo(HaveOccurred())
		r.mu.Lock()
		r.lives = append(r.lives, next)
		r.mu.Unlock()
	}
}

func (r *replica) life() *gexec.Session {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.lives[len(r.lives)-1]
}

// signal waits until the replica runs, and returns the process that got the signal.
func (r *replica) signal(signal syscall.Signal) *gexec.Session {
	Eventually(r.life, patience).ShouldNot(gexec.Exit())
	return r.life().Signal(signal)
}

// any stands for a load balancer that does not know which replicas are well.
func (f fleet) any() *replica { return f[rand.N(len(f))] }

func (f fleet) logs(each func(name, log string)) {
	for i, r := range f {
		r.mu.Lock()
		for n, life := range r.lives {
			each(fmt.Sprintf("replica %d, process %d, exit code %d", i, n, life.ExitCode()), string(life.Err.Contents()))
		}
		r.mu.Unlock()
	}
}

// crashes lists the panics, which being started again would otherwise hide.
func (f fleet) crashes() (found []string) {
	f.logs(func(name, log string) {
		for _, sign := range []string{"panic: ", "fatal error: ", "Observed a panic"} {
			if at := strings.Index(log, sign); at >= 0 {
				found = append(found, fmt.Sprintf("%s: %.2000s", name, log[at:]))
			}
		}
	})
	return found
}

func (f fleet) saveLogs() (path string) {
	file, err := os.CreateTemp("", "pabal-faults-*.log")
	Expect(err).NotTo(HaveOccurred())
	defer file.Close()
	f.logs(func(name, log string) { fmt.Fprintf(file, "== %s\n%s", name, log) })
	return file.Name()
}
