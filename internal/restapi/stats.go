package restapi

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/pabal-dev/pabal/internal/stats"
	"github.com/pabal-dev/pabal/internal/timezone"
)

// StatsRoutes serves the statistics.
func StatsRoutes(s *Server) {
	register(s, route{
		id: "getStats", method: http.MethodGet, path: "stats", summary: "Count deliveries and their rates, by channel, type, time, reason and provider",
		needs: always("get", "stats"),
	}, s.getStats)
}

type statsInput struct {
	InNamespace
	Category string `query:"category" maxLength:"63" doc:"A category, or the type of Notifications."`
	Days     int    `query:"days" minimum:"1" maximum:"3660" default:"30" doc:"1 and 2 are the last 24 and 48 hours, by the hour. More are whole days, of which today is the last."`
	Timezone string `query:"timezone" maxLength:"64" default:"UTC" doc:"The zone in which days begin, such as Asia/Seoul."`
}

func (s *Server) getStats(ctx context.Context, in *statsInput) (*output[stats.Report], error) {
	zone, err := timezone.Load(in.Timezone)
	if err != nil {
		return nil, badParameter("query.timezone", errors.New("the timezone is not the name of one, such as Asia/Seoul"))
	}
	report, err := s.Reporter.Stats(ctx, in.Namespace, in.Category, stats.LastDays(in.Days, time.Now().In(zone)))
	return &output[stats.Report]{report}, err
}
