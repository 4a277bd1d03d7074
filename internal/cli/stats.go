package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/pabal-dev/pabal/internal/stats"
	"github.com/pabal-dev/pabal/internal/terminal"
)

func newStatsCommand(target *cluster) *cobra.Command {
	var output format
	command := &cobra.Command{
		Use:   "stats",
		Short: "Show delivery, reach, open, click and opt-out rates by channel and type",
		Example: `  pabal stats
  pabal stats --category comment --days 7 -o json`,
		Args: cobra.NoArgs,
	}
	flags := command.Flags()
	flags.SortFlags = false
	category := flags.String("category", "", "only this category, or this type of Notifications")
	days := flags.Int("days", 30, "how many days, of which today is the last; 1 and 2 are the last 24 and 48 hours")
	timezone := flags.String("timezone", "UTC", "the zone in which days begin, such as Asia/Seoul")
	formatVar(flags, &output)
	command.RunE = target.run(func(ctx context.Context, s *session, _ []string) error {
		if *days < 1 {
			return errors.New("--days is at least 1")
		}
		query := url.Values{"days": {strconv.Itoa(*days)}, "timezone": {*timezone}}
		if flags.Changed("category") {
			query.Set("category", *category)
		}
		return s.stats(ctx, query, output)
	})
	return command
}

func (s *session) stats(ctx context.Context, query url.Values, output format) error {
	api, err := s.api(ctx)
	if err != nil {
		return err
	}
	var report stats.Report
	if err := api.Do(ctx, http.MethodGet, "stats?"+query.Encode(), nil, &report); err != nil {
		return err
	}
	switch {
	case output == formatJSON:
		return terminal.JSON(s.out, report)
	case len(report.Channels) == 0:
		s.progress.Note("No delivery matches.")
		return nil
	default:
		return printFunnels(s.out, &report)
	}
}

// printFunnels follows each channel with its types, unless it has only one.
func printFunnels(out io.Writer, report *stats.Report) error {
	rows := newTable(out)
	rows.row("CHANNEL", "TYPE", "QUEUED", "SENT", "FAILED", "LEFT OUT", "DELIVERY", "REACH", "OPEN", "CLICK", "OPT-OUT")
	row := func(f *stats.Funnel, typeName string) {
		rows.row(cmp.Or(string(f.Channel), "(none)"), typeName, fmt.Sprint(f.Queued), fmt.Sprint(f.Sent), fmt.Sprint(f.Failed), fmt.Sprint(f.LeftOut),
			percent(f.Rates.Delivery), percent(f.Rates.Reach), percent(f.Rates.Open), percent(f.Rates.Click), percent(f.Rates.OptOut))
	}
	types := report.Types
	for i := range report.Channels {
		channel := &report.Channels[i]
		if len(types) > 1 && types[1].Channel == channel.Channel {
			row(channel, "(all)")
		}
		for ; len(types) > 0 && types[0].Channel == channel.Channel; types = types[1:] {
			row(&types[0], cmp.Or(types[0].Category, "(none)"))
		}
	}
	return rows.Flush()
}

// percent never rounds some to none, nor most to all.
func percent(rate *float64) string {
	switch {
	case rate == nil:
		return "-"
	case *rate > 0 && *rate < 0.001:
		return "<0.1%"
	case *rate < 1 && *rate > 0.999:
		return ">99.9%"
	default:
		return fmt.Sprintf("%.1f%%", *rate*100)
	}
}
