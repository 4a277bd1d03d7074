package archive_test

import (
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/store"
	"github.com/pabal-dev/pabal/test/harness"
)

var _ = It("A replica takes a report on a young object that was deleted before it started", func() {
	first := cluster.StartOperator(database.Flag())
	team.AddProvider("agency", receiver.ReportingProvider())
	team.Add("Message", "order", fleeting+email)
	Eventually(receiver.Count).Should(Equal(1))
	reportURL := receiver.Arrivals()[0].ReportURL
	Expect(harness.Post(reportURL, `{"status": "sent"}`)).To(BeNumerically("<", http.StatusMultipleChoices))
	Eventually(isGone(store.KindMessage, "order")).Should(BeTrue())

	second := cluster.StartOperator(database.Flag())
	reportURL = strings.Replace(reportURL, first.PublicURL, second.PublicURL, 1)
	Eventually(harness.Post).WithArguments(reportURL, `{"status": "delivered"}`).Should(BeNumerically("<", http.StatusMultipleChoices))
	Expect(archived("order")()).To(HaveExactElements(beIn(sent, v1alpha1.ReasonDelivered)))
})
