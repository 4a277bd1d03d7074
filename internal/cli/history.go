package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/manage"
)

func newHistoryCommand(target *cluster) *cobra.Command {
	var search manage.Search
	var output format
	command := &cobra.Command{
		Use:   "history",
		Short: "Search deliveries, live and archived, newest first",
		Example: `  pabal history --to "+82 10-1234-5678" --since 30d
  pabal history --subscriber u1
  pabal history --phase FAILED --category order --limit 0 -o csv > failed.csv`,
		Args: cobra.NoArgs,
		// A script's empty variable must not turn one person's history into everybody's.
		PreRunE: func(command *cobra.Command, _ []string) error {
			for _, name := range []string{"id", "to", "subscriber", "key", "vendor-id", "category"} {
				if flag := command.Flag(name); flag.Changed && strings.TrimSpace(flag.Value.String()) == "" {
					return fmt.Errorf("--%s is empty: give it a value, or leave it out", name)
				}
			}
			return nil
		},
		RunE: target.run(func(ctx context.Context, s *session, _ []string) error { return s.history(ctx, search, output) }),
	}
	flags, filter := command.Flags(), &search.Filter
	flags.SortFlags = false
	flags.StringVar(&filter.ID, "id", "", "a message's name, <batch>:<index>, or a batch's name")
	flags.StringVar(&filter.To, "to", "", "an address, in any spelling")
	flags.StringVar(&filter.Subscriber, "subscriber", "", "a subscriber's id; also finds what is held, and where they were left out")
	flags.StringVar(&filter.Key, "key", "", "an idempotency key")
	flags.StringVar(&filter.ProviderMessageID, "vendor-id", "", "a vendor's id for any of the attempts")
	flags.StringVar(&filter.Category, "category", "", "a category")
	choiceVar(flags, &filter.Channel, "channel", "", "the medium that it is on, or ended on", v1alpha1.Channels()...)
	choiceVar(flags, &filter.Phase, "phase", "", "where it stands",
		v1alpha1.PhasePending, v1alpha1.PhaseSending, v1alpha1.PhaseSent, v1alpha1.PhaseFailed)
	flags.Var(pastTime(&filter.Since), "since", "registered at or after a time, a date, or an age such as 90m or 30d")
	flags.Var(pastTime(&filter.Until), "until", "registered before a time, a date or an age")
	flags.IntVar(&search.Limit, "limit", 50, "the most deliveries to show, or 0 for all")
	flags.StringVar(&filter.After, "after", "", "go on from where --limit stopped")
	flags.DurationVar(&search.Patience, "timeout", manage.DefaultPatience, "how long to wait for each of the operator's answers")
	formatVar(flags, &output, formatCSV)
	return command
}

func (s *session) history(ctx context.Context, search manage.Search, output format) error {
	if search.Limit < 0 {
		return errors.New("--limit is a number of deliveries, or 0 for all")
	}
	if err := s.connect(); err != nil {
		return err
	}
	list := newListing(s.out, output)
	next, err := search.Pages(ctx, s.client, func(page []v1alpha1.Delivery) error {
		for _, d := range page {
			if err := list.add(&manage.Delivery{Delivery: d}); err != nil {
				return err
			}
		}
		return nil
	})
	if err := errors.Join(err, list.close()); err != nil {
		return err
	}
	if next != "" {
		s.progress.Note("There are more: add --after " + next + ", or --limit 0 for all.")
	} else if list.count == 0 {
		s.progress.Note("No delivery matches.")
	}
	return nil
}

func pastTime(value **v1alpha1.Time) parsed {
	return parsed{"time", func(text string) error {
		moment, err := parsePastTime(text, time.Now())
		*value = v1alpha1.NewTime(moment)
		return err
	}}
}

// parsePastTime takes a date as the start of that day in the local zone.
func parsePastTime(text string, now time.Time) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if moment, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return moment, nil
		}
	}
	if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); err == nil && strings.HasSuffix(text, "d") {
		return now.AddDate(0, 0, -int(days)), nil
	}
	if age, err := time.ParseDuration(text); err == nil && age >= 0 {
		return now.Add(-age), nil
	}
	return time.Time{}, errors.New("write a time such as 2027-03-01T09:00:00+09:00, a date such as 2027-03-01, or an age such as 90m or 30d")
}
