// Package limits_test tries each limit of docs/limits.md at its edge, just past it and far
// past it. One operator takes it all, and must stay within a cap on memory and on time.
package limits_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/prometheus/procfs"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/test/harness"
)

const (
	kib = 1 << 10
	mib = 1 << 20

	// memoryCap bounds the operator's peak resident memory over the whole suite.
	memoryCap = 384 * mib
	// secondsCap bounds its processor time for one spec, which a busy machine does not lengthen.
	secondsCap = 10
)

var (
	operator *harness.Operator
	team     *harness.Tenant
	receiver *harness.Receiver
	token    string
)

func TestLimits(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the operator's peak memory is read from /proc")
	}
	RegisterFailHandler(Fail)
	RunSpecs(t, "Limits")
}

var _ = BeforeSuite(func() {
	cluster := harness.StartCluster()
	operator = cluster.StartOperator(harness.StartPostgres().NewDatabase().Flag())
	team, receiver = cluster.NewTenant(), harness.NewReceiver()
	token = team.Token("pabal-admin")
	team.AddProvider("vendor", fmt.Sprintf("channels: [email, sms, push, webhook], webhook: {url: %q}", receiver.URL))
	beginSlowRequests()
})

var _ = BeforeEach(func() {
	_, before := usage()
	DeferCleanup(func() {
		peak, after := usage()
		AddReportEntry("usage", fmt.Sprintf("%d MiB at the peak, %.1f s", peak/mib, after-before), ReportEntryVisibilityFailureOrVerbose)
		Expect(peak).To(BeNumerically("<", memoryCap), "the operator's peak memory")
		Expect(after-before).To(BeNumerically("<", secondsCap), "the operator's processor time")
	})
})

func usage() (peak uint64, seconds float64) {
	GinkgoHelper()
	process, err := procfs.NewProc(operator.Command.Process.Pid)
	Expect(err).NotTo(HaveOccurred(), "the operator runs")
	status, err := process.NewStatus()
	Expect(err).NotTo(HaveOccurred())
	stat, err := process.Stat()
	Expect(err).NotTo(HaveOccurred())
	return status.VmHWM, stat.CPUTime()
}

type reply struct {
	Status int
	Body   string
}

// call makes a REST request such as "POST messages".
func call(request, body string) reply {
	GinkgoHelper()
	method, path, _ := strings.Cut(request, " ")
	return mustFetch(method, rest(path), token, body)
}

func rest(path string) string {
	return operator.APIURL + "/v1/namespaces/" + team.Namespace + "/" + path
}

func mustFetch(method, url, bearer, body string) reply {
	GinkgoHelper()
	answer, err := fetch(method, url, bearer, strings.NewReader(body))
	Expect(err).NotTo(HaveOccurred())
	return answer
}

// patientClient sends no body until it is asked to, however long the operator takes.
var patientClient = &http.Client{Transport: &http.Transport{ExpectContinueTimeout: time.Minute}}

func fetch(method, url, bearer string, body io.Reader) (reply, error) {
	request, err := http.NewRequest(method, url, body)
	if err != nil {
		return reply{}, err
	}
	request.Header.Set("Authorization", "Bearer "+bearer)
	// A refusal that comes before the body is sent then reaches the caller, rather than a broken pipe.
	request.Header.Set("Expect", "100-continue")
	response, err := patientClient.Do(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return reply{response.StatusCode, string(text)}, err
}

func beTaken() OmegaMatcher {
	return And(HaveField("Status", BeNumerically("<", 300)), HaveField("Body", Not(ContainSubstring(`"failed":[{`))))
}

// beRefused matches a short refusal that names its cause.
func beRefused(status int, cause string) OmegaMatcher {
	short := WithTransform(func(r reply) int { return len(r.Body) }, BeNumerically("<", 16*kib))
	return And(short, HaveField("Status", status), HaveField("Body", ContainSubstring(cause)))
}

func beInvalid(cause string) OmegaMatcher {
	return And(harness.BeIn(v1alpha1.PhaseFailed, v1alpha1.ReasonInvalid), HaveField("Message", ContainSubstring(cause)))
}

func newName() string { return "x" + rand.String(10) }

// addBatch stores entries, whose defaults send an email to Kim.
func addBatch(entriesGzip []byte) (name string) {
	GinkgoHelper()
	batch := &v1alpha1.MessageBatch{ObjectMeta: metav1.ObjectMeta{Namespace: team.Namespace, Name: newName()}}
	batch.Spec.Channel, batch.Spec.Content, batch.Spec.EntriesGzip = v1alpha1.ChannelEmail, &v1alpha1.Content{Body: "Hello"}, entriesGzip
	Expect(team.Create(context.Background(), batch)).To(Succeed())
	return batch.Name
}

// fateOf sends entries as a batch, and returns how each has ended.
func fateOf(entries ...string) []v1alpha1.Delivery {
	GinkgoHelper()
	return ended(addBatch(content.Compress([]byte(strings.Join(entries, "\n")))))
}

func ended(batch string) []v1alpha1.Delivery {
	GinkgoHelper()
	Eventually(team.BatchStatus(batch)).Should(HaveField("FinishedAt", Not(BeNil())))
	deliveries, err := team.Deliveries(batch)()
	Expect(err).NotTo(HaveOccurred())
	return deliveries
}

// toKim is an entry with further members.
func toKim(members string) string { return `{"to": "kim@example.com", ` + members + "}" }

// A filler makes a piece of JSON of a given size.
type filler func(n int) string

// text puts n characters in the place of a format's %s.
func text(format string) filler {
	return func(n int) string { return fmt.Sprintf(format, strings.Repeat("a", n)) }
}

// list puts n items there, each with its index in the place of #.
func list(format, item string) filler {
	return func(n int) string {
		items := make([]string, n)
		for i := range items {
			items[i] = strings.ReplaceAll(item, "#", fmt.Sprint(i))
		}
		return fmt.Sprintf(format, strings.Join(items, ","))
	}
}

func number(format string) filler { return func(n int) string { return fmt.Sprintf(format, n) } }

// sized is text for an object that takes n bytes in all.
func sized(format string) filler {
	return func(n int) string { return text(format)(n - len(format) + len("%s")) }
}

// within puts what a filler makes in the place of a format's %s.
func within(format string, fill filler) filler {
	return func(n int) string { return fmt.Sprintf(format, fill(n)) }
}

// nested is an object that is n deep.
func nested(n int) string { return `{"a":` + strings.Repeat("[", n-1) + strings.Repeat("]", n-1) + "}" }
