package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/bulk"
	"github.com/pabal-dev/pabal/internal/manage"
	"github.com/pabal-dev/pabal/internal/terminal"
)

var errUnconfirmed = errors.New("the cancel is stored, but the operator has not confirmed it in time")

func newCancelCommand(target *cluster) *cobra.Command {
	var patience time.Duration
	command := &cobra.Command{
		Use:   "cancel ID",
		Short: "Cancel whatever has not been sent",
		Long:  "Cancel whatever has not been sent, and say what could not be cancelled.\n\n" + idHelp,
		Args:  cobra.ExactArgs(1),
		RunE: target.run(func(ctx context.Context, s *session, args []string) error {
			target, err := s.find(ctx, args[0])
			if notification := s.notificationInstead(ctx, args[0], err); notification != nil {
				ctx, stop := context.WithTimeoutCause(ctx, patience, errUnconfirmed)
				defer stop()
				return s.cancelNotification(ctx, notification)
			} else if err != nil {
				return err
			}
			cancelled, err := target.Cancel(ctx)
			if err != nil {
				return err
			}
			ctx, stop := context.WithTimeoutCause(ctx, patience, errUnconfirmed)
			defer stop()
			if target.Single() {
				return s.confirmOne(ctx, target)
			}
			for _, target := range cancelled {
				err = errors.Join(err, s.confirmAll(ctx, target))
			}
			return err
		}),
	}
	command.Flags().DurationVar(&patience, "timeout", 20*time.Second, "how long to wait for the operator to confirm")
	return command
}

func (s *session) confirmOne(ctx context.Context, target *manage.Target) error {
	last, err := target.Await(ctx, func(d *manage.Delivery) bool {
		return d.Phase.Finished() || d.Reason == v1alpha1.ReasonAwaitingReport
	})
	switch {
	case err != nil && last != nil && last.Phase == v1alpha1.PhaseSending:
		return fmt.Errorf("%s is being sent and may arrive; it will not be tried again", last.ID)
	case err != nil:
		return err
	case last.Reason != v1alpha1.ReasonCancelled:
		return fmt.Errorf("%s could not be cancelled, since it is %s: %s", last.ID, standing(last.Phase, last.Reason), terminal.Line(last.Message))
	}
	fmt.Fprintln(s.out, last.ID, "is cancelled.")
	return nil
}

func (s *session) confirmAll(ctx context.Context, target *manage.Target) error {
	tracker, err := bulk.Track(ctx, s.client, target.Selector)
	if err == nil {
		err = tracker.Await(ctx, func(counts bulk.Counts) bool { return counts.Pending == 0 })
	}
	summary := tracker.Summary()
	cancelled := summary.Failures.Count(v1alpha1.ReasonCancelled)
	fmt.Fprintf(s.out, "%s: %d of %d are cancelled.\n", target.Name, cancelled+summary.NotStored, summary.Total)
	for _, rest := range []count{
		{summary.Sent, "had been sent"},
		{summary.Sending, "are with a vendor, and may arrive"},
		{summary.Failed - cancelled, "had failed"},
		{summary.Deleted, "had ended and been deleted"},
		{summary.Pending, "wait for the operator, which will cancel them"},
	} {
		if rest.n > 0 {
			fmt.Fprintf(s.out, "  %d %s.\n", rest.n, rest.what)
		}
	}
	return err
}
