// Package people_test drives subscribers, devices, topics and suppressions through the real operator.
package people_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/internal/audience/directory"
	"github.com/pabal-dev/pabal/test/harness"
)

var (
	cluster  *harness.Cluster
	server   *harness.Postgres
	database harness.Database
	operator *harness.Operator
	team     *harness.Tenant
	token    string
)

func TestPeople(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "People")
}

var _ = BeforeSuite(func() {
	cluster, server = harness.StartCluster(), harness.StartPostgres()
	database = server.NewDatabase()
})

var _ = BeforeEach(joinNewTeam)

func joinNewTeam() {
	team = cluster.NewTenant()
	token = team.Token("pabal-admin")
}

func startOperator() { operator = cluster.StartOperator(database.Flag(), "--default-region=KR") }

type reply struct {
	Status int
	Body   string
}

// call makes a request such as "PUT subscribers/u1". A body with arguments is a format.
func call(request, body string, args ...any) reply {
	GinkgoHelper()
	if len(args) > 0 {
		body = fmt.Sprintf(body, args...)
	}
	method, path, _ := strings.Cut(request, " ")
	prepared, err := http.NewRequest(method, operator.APIURL+"/v1/namespaces/"+team.Namespace+"/"+path, strings.NewReader(body))
	Expect(err).NotTo(HaveOccurred())
	prepared.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(prepared)
	Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	Expect(err).NotTo(HaveOccurred())
	return reply{response.StatusCode, string(text)}
}

// must is call for a request that succeeds.
func must(request, body string, args ...any) reply {
	GinkgoHelper()
	answer := call(request, body, args...)
	Expect(answer.Status).To(BeNumerically("<", 300), answer.Body)
	return answer
}

func get(path string) reply { return call("GET "+path, "") }

func decode[T any](r reply) (value T) {
	GinkgoHelper()
	Expect(r.Status).To(Equal(http.StatusOK), r.Body)
	Expect(json.Unmarshal([]byte(r.Body), &value)).To(Succeed())
	return value
}

func person(id string) directory.Person {
	GinkgoHelper()
	return decode[directory.Person](get("subscribers/" + id))
}

// fields is a subscriber's JSON, without the time of creation.
func fields(id string) []byte {
	GinkgoHelper()
	text, err := json.Marshal(person(id).Subscriber)
	Expect(err).NotTo(HaveOccurred())
	return text
}

// all follows a list, whose path ends in a query, through its pages.
func all[T any](path string) (items []T) {
	GinkgoHelper()
	for after := ""; ; {
		page := decode[struct {
			Items []T
			Next  string
		}](get(path + "&after=" + after))
		if items, after = append(items, page.Items...), page.Next; after == "" {
			return items
		}
	}
}

func idsAt(path string) (ids []string) {
	GinkgoHelper()
	for _, found := range all[directory.Person](path) {
		ids = append(ids, found.ID)
	}
	return ids
}

type bulkResult struct {
	Done, StaleConsent int
	Failed             []struct {
		Index   int
		Message string
	}
}

func bulk(request string, items ...string) bulkResult {
	GinkgoHelper()
	return decode[bulkResult](call(request, `{"items": [%s]}`, strings.Join(items, ",")))
}

func failAt(index int, text string) OmegaMatcher {
	return SatisfyAll(HaveField("Index", index), HaveField("Message", ContainSubstring(text)))
}

func answer(status int, text string) OmegaMatcher {
	return SatisfyAll(HaveField("Status", status), HaveField("Body", ContainSubstring(text)))
}

func beMissing() OmegaMatcher { return HaveField("Status", http.StatusNotFound) }

func blame(location string) OmegaMatcher {
	return answer(http.StatusUnprocessableEntity, fmt.Sprintf(`"location":%q`, location))
}

func ago(age time.Duration) string { return time.Now().Add(-age).UTC().Format(time.RFC3339Nano) }
