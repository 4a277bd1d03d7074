// Package notifications_test drives Notifications against the real operator and Postgres.
package notifications_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/test/harness"
)

func TestNotifications(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "notifications")
}

var (
	cluster  *harness.Cluster
	postgres *harness.Postgres
	database harness.Database
)

var _ = BeforeSuite(func() {
	cluster, postgres = harness.StartCluster(), harness.StartPostgres()
	database = postgres.NewDatabase()
})

// team is a namespace with a provider for every channel but inapp, and its administrator.
type team struct {
	*harness.Tenant
	*harness.Receiver
	operator *harness.Operator
	token    string
}

// newTeam takes more fields of the provider.
func newTeam(operator *harness.Operator, provider ...string) *team {
	GinkgoHelper()
	t := &team{Tenant: cluster.NewTenant(), Receiver: harness.NewReceiver(), operator: operator}
	t.token = t.Token("pabal-admin")
	t.AddProvider("gateway", fmt.Sprintf("channels: [email, sms, push], webhook: {url: %q}, %s", t.URL, strings.Join(provider, ", ")))
	DeferCleanup(func(ctx context.Context) {
		Expect(cluster.DeleteAllOf(ctx, &v1alpha1.Notification{}, client.InNamespace(t.Namespace))).To(Succeed())
	})
	return t
}

// addType adds a type, and a template of its name that has one body on every channel.
func (t *team) addType(name, body, spec string) {
	GinkgoHelper()
	var variants []string
	for _, channel := range []string{"email", "sms", "push", "inapp"} {
		variants = append(variants, fmt.Sprintf("{channel: %s, subject: News, body: %q}", channel, body))
	}
	t.Add("MessageTemplate", name, "variants: ["+strings.Join(variants, ", ")+"]")
	t.Add("NotificationType", name, "template: "+name+", "+spec)
}

type reply struct {
	Status int
	Body   string
}

// call takes its body as YAML in flow style, without the outer braces.
func (t *team) call(method, path, body string) reply {
	GinkgoHelper()
	var encoded []byte
	if body != "" {
		var err error
		encoded, err = yaml.YAMLToJSON([]byte("{" + body + "}"))
		Expect(err).NotTo(HaveOccurred())
	}
	request, err := http.NewRequest(method, t.operator.APIURL+"/v1/namespaces/"+t.Namespace+"/"+path, strings.NewReader(string(encoded)))
	Expect(err).NotTo(HaveOccurred())
	request.Header.Set("Authorization", "Bearer "+t.token)
	response, err := http.DefaultClient.Do(request)
	Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	Expect(err).NotTo(HaveOccurred())
	return reply{response.StatusCode, string(text)}
}

func (t *team) must(method, path, body string) reply {
	GinkgoHelper()
	answer := t.call(method, path, body)
	Expect(answer.Status).To(BeNumerically("<", 300), answer.Body)
	return answer
}

func decode[T any](r reply) (value T) {
	GinkgoHelper()
	Expect(json.Unmarshal([]byte(r.Body), &value)).To(Succeed())
	return value
}

// addSubscriber adds somebody with the address <id>@example.com.
func (t *team) addSubscriber(id string, more ...string) {
	GinkgoHelper()
	t.must(http.MethodPut, "subscribers/"+id, strings.Join(append(more, "email: "+id+"@example.com"), ", "))
}

func follower(n int) string { return fmt.Sprintf("f%06d", n) }

// addFollowers adds followers of the topic "fans".
func (t *team) addFollowers(count int) {
	GinkgoHelper()
	items := make([]string, count)
	for n := range items {
		items[n] = fmt.Sprintf("{id: %s, email: %[1]s@example.com, topics: [fans]}", follower(n))
	}
	for page := range slices.Chunk(items, 1000) {
		Expect(t.must(http.MethodPost, "subscribers", "items: ["+strings.Join(page, ", ")+"]").Body).To(ContainSubstring(`"failed":[]`))
	}
}

func (t *team) notify(spec string) string {
	GinkgoHelper()
	return decode[struct{ ID string }](t.must(http.MethodPost, "notifications", spec)).ID
}

func (t *team) status(name string) func() (v1alpha1.NotificationStatus, error) {
	return func() (v1alpha1.NotificationStatus, error) {
		object, err := harness.Read[v1alpha1.Notification](t.Tenant, name)()
		return object.Status, err
	}
}

func (t *team) history(subscriber string) func() []v1alpha1.Delivery {
	return func() []v1alpha1.Delivery {
		return decode[v1alpha1.DeliveryPage](t.must(http.MethodGet, "messages?limit=100&subscriber="+subscriber, "")).Items
	}
}

// suspendProvider returns once the operator has seen the change.
func (t *team) suspendProvider(suspend bool) {
	GinkgoHelper()
	t.Edit("ChannelProvider", "gateway", fmt.Sprintf("spec: {suspend: %t}", suspend))
	Eventually(t.ProviderCondition("gateway", v1alpha1.ConditionReady)).ShouldNot(BeZero())
}

func (t *team) bodies() (bodies []string) {
	for _, arrival := range t.Arrivals() {
		bodies = append(bodies, arrival.Content.Body)
	}
	return bodies
}

// deliveriesTo counts the different deliveries to each address. A repeat after a crash has the same id.
func (t *team) deliveriesTo() map[string]int {
	counts, seen := map[string]int{}, map[string]bool{}
	for _, arrival := range t.Arrivals() {
		if !seen[arrival.ID] {
			seen[arrival.ID] = true
			counts[arrival.To]++
		}
	}
	return counts
}

// quietNow is the fields of a subscriber whose quiet hours began an hour ago, and end in two.
func quietNow() string {
	const zone = "Asia/Kathmandu"
	location, err := time.LoadLocation(zone)
	Expect(err).NotTo(HaveOccurred())
	now := time.Now().In(location)
	return fmt.Sprintf("timezone: %s, quietHours: {start: %q, end: %q}", zone, now.Add(-time.Hour).Format("15:04"), now.Add(2*time.Hour).Format("15:04"))
}

const device = "devices: [{token: token-1, platform: fcm}]"

var beIn = harness.BeIn

func beSent() OmegaMatcher { return beIn(v1alpha1.PhaseSent, "") }

func beWaiting(reason v1alpha1.Reason) OmegaMatcher { return beIn(v1alpha1.PhasePending, reason) }

func beFailed(reason v1alpha1.Reason) OmegaMatcher { return beIn(v1alpha1.PhaseFailed, reason) }

func count(field string, n int) OmegaMatcher { return HaveField(field, BeEquivalentTo(n)) }
