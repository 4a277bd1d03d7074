package shard

import (
	"math/rand/v2"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestShard(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "shard")
}

var random *rand.Rand

var _ = BeforeEach(func() { random = rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0)) })
