// Package console_test drives the console in a browser, and the commands' way to the API, against the real operator.
package console_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/test/harness"
)

var (
	cluster  *harness.Cluster
	postgres *harness.Postgres
)

func TestConsole(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Console")
}

var _ = BeforeSuite(func() {
	cluster, postgres = harness.StartCluster(), harness.StartPostgres()
})
