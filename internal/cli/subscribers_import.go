package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/pabal-dev/pabal/internal/audience/directory"
	"github.com/pabal-dev/pabal/internal/recipients"
	"github.com/pabal-dev/pabal/internal/roster"
	"github.com/pabal-dev/pabal/internal/terminal"
	"github.com/pabal-dev/pabal/internal/timezone"
)

type importFlags struct {
	roster.Import
	reading recipients.Options
	output  format
}

func newImportCommand(target *cluster) *cobra.Command {
	f := &importFlags{reading: recipients.Options{Subscribers: true}}
	command := &cobra.Command{
		Use:   "import FILE",
		Short: "Create or update subscribers from CSV or JSON Lines",
		Long: `Create or update subscribers from CSV or JSON Lines, or from standard input for -.

The columns are id, email, phone, locale, timezone, quiet_hours (22:00-07:00), topics,
consent.CHANNEL (yes or no), consent.CHANNEL.night, consent.CHANNEL.at and
preferences.TYPE.CHANNEL. Any other becomes an attribute. A column that is absent, or a
cell that is empty, leaves what is stored alone. It is safe to run again.`,
		Example: `  pabal subscribers import people.csv --topic newsletter`,
		Args:    cobra.ExactArgs(1),
		RunE:    target.run(func(ctx context.Context, s *session, args []string) error { return f.run(ctx, s, args[0]) }),
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&f.Topics, "topic", nil, "a topic that everybody in the file follows; may be repeated")
	flags.StringVar(&f.reading.ToColumn, "id-column", "", "the column of ids, if it is not named id or the like")
	flags.StringVar(&f.reading.Encoding, "encoding", "", "the file's encoding, such as cp949 (default utf-8)")
	flags.Var(parsed{"zone", func(name string) (err error) {
		f.Zone, err = timezone.Load(name)
		return err
	}}, "timezone", "the zone of the file's dates of consent, where they name none")
	formatVar(flags, &f.output)
	return command
}

func (f *importFlags) run(ctx context.Context, s *session, path string) (err error) {
	for _, topic := range f.Topics {
		if err := directory.CheckName(topic); err != nil {
			return fmt.Errorf("--topic %.60q: %w", topic, err)
		}
	}
	if f.File, err = recipients.Open(path, s.in, f.reading); err != nil {
		return err
	}
	defer f.File.Close()
	if f.API, err = s.api(ctx); err != nil {
		return err
	}
	var printErr error
	f.Note = s.progress.Note
	f.Progress = func(read, size int, so roster.Summary) {
		s.progress.Bar(read, size, fmt.Sprintf("%d stored, %d failed", so.Stored, so.Failed))
	}
	f.Failed = func(failure roster.Failure) {
		s.progress.Clear()
		if f.output == formatJSON {
			printErr = terminal.JSON(s.out, failure)
		} else {
			fmt.Fprintf(s.out, "row %d: %s\n", failure.Row, terminal.Line(failure.Message))
		}
	}

	summary, err := f.Run(ctx)
	s.progress.Clear()
	switch {
	case err != nil && summary.Stored == 0:
		return err
	case err != nil:
		err = fmt.Errorf("%w\n  The import stopped there. Run the same command again to finish it", err)
	case summary.Failed > 0:
		err = fmt.Errorf("%d of %d rows failed", summary.Failed, summary.Stored+summary.Failed)
	}
	return errors.Join(err, printErr, f.printSummary(s, summary))
}

func (f *importFlags) printSummary(s *session, summary roster.Summary) error {
	if f.output == formatJSON {
		return terminal.JSON(s.out, summary)
	}
	fmt.Fprintf(s.out, "%d stored, %d failed.\n", summary.Stored, summary.Failed)
	if summary.StaleConsent > 0 {
		fmt.Fprintf(s.out, "Consent left withdrawn, since the file gives no later date: %d.\n", summary.StaleConsent)
	}
	return nil
}
