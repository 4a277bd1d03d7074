package harness

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/pabal-dev/pabal/internal/freeport"
)

// Operator is a running `pabal operator`. Its Out holds what sandboxes print, and its Err the log.
type Operator struct {
	*gexec.Session
	APIURL     string
	PublicURL  string
	MetricsURL string
}

// FreeAddress returns a loopback address that nothing listens on, and that no other spec or suite is given.
func FreeAddress() string {
	GinkgoHelper()
	address, err := freeport.Address()
	Expect(err).NotTo(HaveOccurred())
	return address.String()
}

// StartOperator returns once the operator is ready, and has migrated its database or found it
// down. It may reach loopback, and sends without a lease; later flags override those.
func (c *Cluster) StartOperator(flags ...string) *Operator {
	GinkgoHelper()
	api, public, health, metrics := FreeAddress(), FreeAddress(), FreeAddress(), FreeAddress()
	session, err := gexec.Start(c.Command(append([]string{
		"operator", "--kubeconfig=" + c.operatorKubeconfig, "--leader-elect=false", "--allow-destinations=127.0.0.0/8",
		"--api-address=" + api, "--public-address=" + public, "--public-url=http://" + public,
		"--health-address=" + health, "--metrics-address=" + metrics, "--metrics-secure=false",
	}, flags...)...), nil, nil)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() {
		session.Kill().Wait(time.Minute)
		if CurrentSpecReport().Failed() {
			GinkgoWriter.Println(withoutStartUp(session.Err))
		}
	})

	Eventually(func() error {
		if session.ExitCode() >= 0 {
			return StopTrying("the operator ended: " + withoutStartUp(session.Err))
		}
		_, err := Fetch("http://" + health + "/readyz")
		return err
	}).Should(Succeed())
	if slices.ContainsFunc(flags, func(flag string) bool { return strings.HasPrefix(flag, databaseFlag) }) {
		Eventually(session.Err.Contents).WithTimeout(2 * time.Minute).Should(MatchRegexp("The database is ready|Going on without the database"))
	}
	return &Operator{Session: session, APIURL: "http://" + api, PublicURL: "http://" + public, MetricsURL: "http://" + metrics + "/metrics"}
}

func withoutStartUp(log *gbytes.Buffer) string {
	var kept strings.Builder
	for line := range strings.Lines(string(log.Contents())) {
		if !strings.Contains(line, `"msg":"Starting `) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// Log is all that has been read of the log so far, which trails what the operator does.
func (o *Operator) Log() string { return string(o.Err.Contents()) }

// Metrics returns the text of /metrics.
func (o *Operator) Metrics() (string, error) { return Fetch(o.MetricsURL) }

// Metric adds up the series that begin with a text. It returns a function, for Eventually and Consistently.
func (o *Operator) Metric(prefix string) func() (float64, error) {
	return func() (sum float64, err error) {
		text, err := o.Metrics()
		for line := range strings.Lines(text) {
			if fields := strings.Fields(line); strings.HasPrefix(line, prefix) {
				value, parseErr := strconv.ParseFloat(fields[len(fields)-1], 64)
				sum, err = sum+value, cmp.Or(err, parseErr)
			}
		}
		return sum, err
	}
}

// Fetch returns the body at a URL, or an error unless the status is 200.
func Fetch(url string) (string, error) {
	response, err := http.Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", response.Status, body)
	}
	return string(body), err
}

// Post sends a JSON body and returns the status.
func Post(url, body string) int {
	GinkgoHelper()
	response, err := http.Post(url, "application/json", strings.NewReader(body))
	Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	return response.StatusCode
}
