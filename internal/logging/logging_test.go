package logging_test

import (
	"bytes"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/internal/logging"
)

func TestLogging(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "logging")
}

var _ = It("An error that repeats is thinned and counted, and keeps no other line out", func(ctx SpecContext) {
	var output bytes.Buffer
	log, now := logging.New(&output, false), time.Now()
	write := func(at time.Time, level slog.Level, message string) {
		Expect(logr.ToSlogHandler(log.WithValues("name", "order")).Handle(ctx, slog.NewRecord(at, level, message, 0))).To(Succeed())
	}
	for range 80 {
		write(now, slog.LevelError, "down")
		write(now, slog.LevelInfo, "news")
	}
	write(now, slog.LevelError, "other")
	write(now.Add(time.Second), slog.LevelError, "down")

	count := func(text string) int { return strings.Count(output.String(), text) }
	Expect([]int{count(`"down"`), count(`"news"`), count(`"other"`), count(`"omitted"`)}).To(Equal([]int{51, 80, 1, 1}))
	Expect(output.String()).To(HaveSuffix(`"msg":"down","name":"order","omitted":30}` + "\n"))
})
