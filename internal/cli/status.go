package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/manage"
)

const idHelp = "ID is the name of a message, a batch, a send or a notification, or <batch>:<index>."

type statusFlags struct {
	waitFlags
	failures, all bool
	output        format
}

func newStatusCommand(target *cluster) *cobra.Command {
	var f statusFlags
	command := &cobra.Command{
		Use:   "status ID",
		Short: "Show how far a message, a batch or a send has come",
		Long:  "Show how far a message, a batch or a send has come.\n\n" + idHelp,
		Args:  cobra.ExactArgs(1),
		RunE:  target.run(func(ctx context.Context, s *session, args []string) error { return f.status(ctx, s, args[0]) }),
	}
	flags := command.Flags()
	flags.BoolVar(&f.failures, "failures", false, "list every delivery that failed, with its row of the file")
	flags.BoolVar(&f.all, "all", false, "list every delivery")
	f.add(flags)
	formatVar(flags, &f.output, formatCSV)
	command.MarkFlagsMutuallyExclusive("failures", "all", "wait")
	return command
}

func (f *statusFlags) status(ctx context.Context, s *session, id string) error {
	listed := f.failures || f.all
	if f.output == formatCSV && !listed {
		return errors.New("--output csv needs --failures or --all")
	}
	ctx, stop := f.limit(ctx)
	defer stop()
	target, err := s.find(ctx, id)
	if notification := s.notificationInstead(ctx, id, err); notification != nil {
		return f.notificationStatus(ctx, s, notification)
	}
	switch {
	case errors.Is(err, manage.ErrNotFound):
		return f.fromArchive(ctx, s, id, err)
	case err != nil:
		return err
	case listed:
		list := newListing(s.out, f.output)
		return errors.Join(target.Each(ctx, func(d *manage.Delivery) error { return f.list(list, d) }), list.close())
	case f.wait:
		return s.follow(ctx, target, f.output)
	case target.Single():
		return target.Each(ctx, func(d *manage.Delivery) error { return printDelivery(s.out, f.output, d) })
	}
	tracker, err := s.track(ctx, target.Selector)
	if err != nil {
		return err
	}
	return printSummary(s.out, f.output, target.Name, new(tracker.Summary()))
}

func (f *statusFlags) list(list *listing, d *manage.Delivery) error {
	if f.failures && d.Phase != v1alpha1.PhaseFailed {
		return nil
	}
	return list.add(d)
}

// fromArchive shows the newest delivery that had the id, or else the entries of the batch that did.
func (f *statusFlags) fromArchive(ctx context.Context, s *session, text string, notFound error) error {
	_, id, _ := manage.ParseID(text) // It has been looked for already.
	search := manage.Search{Filter: v1alpha1.HistoryFilter{ID: id.String()}, Patience: manage.DefaultPatience}
	var found []manage.Delivery
	_, err := search.Pages(ctx, s.client, func(page []v1alpha1.Delivery) error {
		for _, d := range page {
			found = append(found, manage.Delivery{Delivery: d})
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("%w, and the archive could not be searched: %w", notFound, err)
	} else if len(found) == 0 {
		return notFound
	}

	s.progress.Note("It is no longer in the cluster. This is from the archive.")
	var outcome error
	list := newListing(s.out, f.output)
	for i := range found {
		d := &found[i]
		if f.wait && outcome == nil {
			outcome = outcomeOf(d)
		}
		if d.ID == id.String() && !f.failures && !f.all {
			return errors.Join(printDelivery(s.out, f.output, d), outcome)
		}
		if err := f.list(list, d); err != nil {
			return err
		}
	}
	return errors.Join(list.close(), outcome)
}

func (s *session) find(ctx context.Context, id string) (*manage.Target, error) {
	if err := s.connect(); err != nil {
		return nil, err
	}
	return manage.Find(ctx, s.client, id)
}

// follow waits for a target's end, and prints it.
func (s *session) follow(ctx context.Context, target *manage.Target, output format) error {
	if target.Single() {
		last, err := s.awaitOne(ctx, target)
		if err != nil {
			return err
		}
		return errors.Join(printDelivery(s.out, output, last), outcomeOf(last))
	}
	tracker, err := s.track(ctx, target.Selector)
	if err != nil {
		return err
	}
	return s.finish(ctx, target.Name, tracker, output)
}
