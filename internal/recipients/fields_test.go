package recipients_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/internal/recipients"
)

var _ = It("does not take a line under a table of subscribers for an id", func() {
	file, err := recipients.Open("-", strings.NewReader("id,email\nu1,\nExported on Monday\n"), recipients.Options{Subscribers: true})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(file.Close)
	var problems []string
	Expect(file.EachFields(func(row recipients.Fields) error {
		problems = append(problems, row.Problem)
		return nil
	})).To(Succeed())
	Expect(problems).To(HaveExactElements("", ContainSubstring("only one cell")))
})
