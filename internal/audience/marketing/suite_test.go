package marketing_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestMarketing(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "marketing")
}
