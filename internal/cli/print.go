package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/bulk"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/manage"
	"github.com/pabal-dev/pabal/internal/preview"
	"github.com/pabal-dev/pabal/internal/terminal"
)

const (
	labelWidth = 10
	timeLayout = "2006-01-02 15:04:05 MST"
)

// field prints a labelled value, unless it is empty. Its later lines are indented, so none can pass for a field.
func field[S ~string](out io.Writer, label string, value S) {
	if text := strings.TrimRight(terminal.Block(string(value)), "\n"); text != "" {
		fmt.Fprintf(out, "%-*s%s\n", labelWidth, label+":", strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", labelWidth)))
	}
}

// table aligns cells, each kept to one line.
type table struct{ *tabwriter.Writer }

func newTable(out io.Writer) table { return table{tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)} }

func (t table) row(cells ...string) {
	for i := range cells {
		cells[i] = terminal.Line(cells[i])
	}
	fmt.Fprintln(t, strings.TrimRight(strings.Join(cells, "\t"), "\t"))
}

// printStored is for JSON. As text, an id is printed as soon as it is known.
func printStored(out io.Writer, output format, id string) error {
	if output != formatJSON {
		return nil
	}
	return terminal.JSON(out, map[string]string{"id": id})
}

func printPreview(out io.Writer, output format, message *preview.Message) error {
	if output == formatJSON {
		return terminal.JSON(out, message)
	}
	text := &message.Content
	field(out, "Channel", message.Channel)
	field(out, "To", message.To)
	field(out, "Subject", text.Subject)
	field(out, "Body", text.Body)
	field(out, "HTML", text.HTML)
	field(out, "URL", text.URL)
	if text.Data != nil {
		field(out, "Data", string(text.Data.Raw))
	}
	if text.Alimtalk != nil {
		encoded, err := json.Marshal(text.Alimtalk)
		if err != nil {
			return err
		}
		field(out, "Alimtalk", string(encoded))
	}
	if size := message.SMS; size != nil {
		field(out, "Segments", fmt.Sprintf("%d in %s", size.Segments, size.Encoding))
		field(out, "In Korea", cmp.Or(size.KoreanProblem, koreanSize(size.KoreanBytes)))
	}
	return nil
}

func koreanSize(bytes int) string {
	switch {
	case bytes <= content.KoreanSMSBytes:
		return fmt.Sprintf("%d bytes, an SMS (up to %d)", bytes, content.KoreanSMSBytes)
	case bytes <= content.KoreanLMSBytes:
		return fmt.Sprintf("%d bytes, an LMS (an SMS holds %d)", bytes, content.KoreanSMSBytes)
	default:
		return fmt.Sprintf("%d bytes, too long for an LMS (up to %d)", bytes, content.KoreanLMSBytes)
	}
}

func printDelivery(out io.Writer, output format, d *manage.Delivery) error {
	if output == formatJSON {
		return terminal.JSON(out, d)
	}
	field(out, "ID", d.ID)
	if d.Row > 0 {
		field(out, "Row", fmt.Sprint(d.Row))
	}
	field(out, "To", fmt.Sprintf("%s by %s", terminal.Line(d.To), d.Channel))
	field(out, "Person", d.Subscriber)
	field(out, "Template", d.Template)
	field(out, "Category", d.Category)
	field(out, "Key", d.IdempotencyKey)
	field(out, "Status", standing(d.Phase, d.Reason)+": "+d.Message)
	field(out, "Action", d.Action)
	field(out, "Device", strings.Join(strings.Fields(d.DeviceType+" "+d.OSVersion), " "))
	field(out, "App", d.AppVersion)
	if d.PossibleDuplicate {
		field(out, "Warning", "It was sent again after an attempt that may have arrived.")
	}
	fmt.Fprintln(out)

	timeline := newTable(out)
	timeline.row(d.CreatedAt.Local().Format(timeLayout), "registered")
	for _, attempt := range d.Attempts {
		outcome := cmp.Or(string(attempt.Outcome), "under way")
		if attempt.Code != "" {
			outcome += ", code " + attempt.Code
		}
		if attempt.ProviderMessageID != "" {
			outcome += ", vendor's id " + attempt.ProviderMessageID
		}
		timeline.row(attempt.Time.Local().Format(timeLayout), fmt.Sprintf("%s through %s: %s", attempt.Channel, attempt.Provider, outcome))
	}
	event := func(at *metav1.MicroTime, what string) {
		if at != nil {
			timeline.row(at.Local().Format(timeLayout), what)
		}
	}
	event(d.FinishedAt, "ended")
	event(d.DeliveredAt, "reported as delivered")
	event((*metav1.MicroTime)(d.ReceivedAt), "received by the app")
	event((*metav1.MicroTime)(d.OpenedAt), "opened")
	event((*metav1.MicroTime)(d.ClickedAt), "clicked")
	event((*metav1.MicroTime)(d.OptedOutAt), "opted out")
	event((*metav1.MicroTime)(d.ComplainedAt), "reported as spam")
	if d.NextAttemptAt != nil && d.NextAttemptAt.After(time.Now()) {
		event(d.NextAttemptAt, "next attempt")
	}
	return timeline.Flush()
}

func standing(phase v1alpha1.Phase, reason v1alpha1.Reason) string {
	if reason == "" {
		return string(phase)
	}
	return fmt.Sprintf("%s (%s)", phase, reason)
}

// count is a number of deliveries, and what they have in common.
type count struct {
	n    int
	what string
}

// tally leaves out the counts that are 0, except sent and failed.
func tally(summary *bulk.Summary) string {
	text := fmt.Sprintf("%d sent, %d failed", summary.Sent, summary.Failed)
	for _, more := range []count{
		{summary.Sending, "sending"}, {summary.Pending, "pending"},
		{summary.NotStored, "not stored"}, {summary.Deleted, "no longer in the cluster"},
	} {
		if more.n > 0 {
			text += fmt.Sprintf(", %d %s", more.n, more.what)
		}
	}
	return text
}

func printSummary(out io.Writer, output format, id string, summary *bulk.Summary) error {
	if output == formatJSON {
		return terminal.JSON(out, struct {
			ID string `json:"id"`
			*bulk.Summary
		}{id, summary})
	}
	fmt.Fprintf(out, "%d recipients: %s.\n", summary.Total, tally(summary))
	if summary.Waiting != "" {
		fmt.Fprintln(out, "Waiting.", terminal.Line(summary.Waiting))
	}
	if summary.Cancelled {
		fmt.Fprintln(out, "The send was cancelled.")
	} else if summary.NotStored > 0 {
		fmt.Fprintln(out, "If `pabal send` is not running, run it again with the same file and flags to store the rest.")
	}
	if summary.Deleted > 0 {
		fmt.Fprintln(out, "Some batches were deleted. With an archive, `pabal history` has their outcomes.")
	}
	if summary.Retried > 0 {
		fmt.Fprintf(out, "%d of the failures were sent again by `pabal retry`.\n", summary.Retried)
	}
	printFailures(out, summary.Failures)
	return nil
}

func printFailures(out io.Writer, failures bulk.Failures) {
	for _, failure := range failures {
		examples := joined(failure.IDs)
		if len(failure.Rows) == 1 {
			examples = "row " + joined(failure.Rows)
		} else if len(failure.Rows) > 1 {
			examples = "rows " + joined(failure.Rows)
		}
		if more := failure.Count - len(failure.Rows) - len(failure.IDs); more > 0 {
			examples += fmt.Sprintf(" and %d more", more)
		}
		fmt.Fprintf(out, "  %s (%s): %s\n", examples, terminal.Line(failure.Reason), terminal.Line(failure.Message))
	}
}
