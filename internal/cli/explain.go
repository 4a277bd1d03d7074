package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/terminal"
	"github.com/pabal-dev/pabal/internal/timezone"
)

type explainFlags struct {
	subscriber, kind, actor string
	at                      *v1alpha1.Time
	variables               variableFlags
	output                  format
}

func newExplainCommand(target *cluster) *cobra.Command {
	var f explainFlags
	command := &cobra.Command{
		Use:     "explain --subscriber ID --type TYPE",
		Short:   "Say what a subscriber would get of a NotificationType, and why, without sending",
		Example: `  pabal explain --subscriber u1 --type comment --actor Kim --at 2027-03-01T23:00:00+09:00`,
		Args:    cobra.NoArgs,
		RunE:    target.run(func(ctx context.Context, s *session, _ []string) error { return f.explain(ctx, s) }),
	}
	flags := command.Flags()
	flags.StringVar(&f.subscriber, "subscriber", "", "the subscriber's id")
	flags.StringVar(&f.kind, "type", "", "the name of a NotificationType")
	flags.StringVar(&f.actor, "actor", "", "the actor's name, for the text")
	timeVar(flags, &f.at, "at", "when the event is taken to happen (default now)")
	f.variables.add(flags)
	formatVar(flags, &f.output)
	cobra.CheckErr(cmp.Or(command.MarkFlagRequired("subscriber"), command.MarkFlagRequired("type")))
	return command
}

func (f *explainFlags) explain(ctx context.Context, s *session) error {
	variables, err := f.variables.values()
	if err != nil {
		return err
	}
	query := url.Values{"type": {f.kind}}
	if f.actor != "" {
		query.Set("actor", f.actor)
	}
	if f.at != nil {
		query.Set("at", f.at.Format(time.RFC3339))
	}
	if variables != nil {
		query.Set("variables", string(variables.Raw))
	}
	api, err := s.api(ctx)
	if err != nil {
		return err
	}
	var explanation v1alpha1.Explanation
	if err := api.Do(ctx, http.MethodGet, "subscribers/"+url.PathEscape(f.subscriber)+"/explain?"+query.Encode(), nil, &explanation); err != nil {
		return err
	}
	if f.output == formatJSON {
		return terminal.JSON(s.out, &explanation)
	}
	printExplanation(s.out, &explanation)
	return nil
}

func printExplanation(out io.Writer, e *v1alpha1.Explanation) {
	// Times are the subscriber's own, which is what quiet hours go by.
	zone := timezone.OrUTC(e.Timezone)
	fmt.Fprintf(out, "%s for %s, at %s:\n", terminal.Line(e.Type), terminal.Line(e.Subscriber), e.At.In(zone).Format(timeLayout))
	outcomes := map[v1alpha1.Prospect]string{v1alpha1.WouldSend: "sent", v1alpha1.WouldHold: "held", v1alpha1.WouldLeaveOut: "left out"}
	for _, d := range e.Deliveries {
		outcome := outcomes[d.Outcome]
		if d.Until != nil {
			outcome += " until " + d.Until.In(zone).Format(timeLayout)
		}
		if d.Reason != "" {
			outcome += " (" + string(d.Reason) + ")"
		}
		fmt.Fprintln(out)
		field(out, "Channel", d.Channel)
		field(out, "To", d.To)
		field(out, "Would be", outcome)
		field(out, "Why", d.Message)
		field(out, "Provider", d.Provider)
		field(out, "No text", d.ContentError)
		if d.Content != nil {
			field(out, "Subject", d.Content.Subject)
			field(out, "Body", d.Content.Body)
		}
	}
}
