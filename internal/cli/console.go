package cli

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"github.com/pabal-dev/pabal/internal/terminal"
)

func newConsoleCommand(target *cluster) *cobra.Command {
	var printOnly bool
	command := &cobra.Command{
		Use:   "console",
		Short: "Open the console in a browser, signed in as the kubeconfig's user",
		Args:  cobra.NoArgs,
		RunE:  target.run(func(ctx context.Context, s *session, _ []string) error { return s.console(ctx, printOnly) }),
	}
	command.Flags().BoolVar(&printOnly, "print", false, "only print the link")
	return command
}

func (s *session) console(ctx context.Context, printOnly bool) error {
	client, err := s.api(ctx)
	if err != nil {
		return err
	}
	var answer struct {
		Path  string    `json:"path"`
		Until time.Time `json:"until"`
	}
	if err := client.DoAt(ctx, http.MethodPost, "/v1/caller/link", nil, &answer); err != nil {
		return err
	}
	link := client.URL + "/" + strings.TrimPrefix(answer.Path, "/") + "&namespace=" + url.QueryEscape(client.Namespace)
	fmt.Fprintln(s.out, terminal.Line(link))
	s.progress.Note("The link signs you in once, within two minutes.")
	if !answer.Until.IsZero() {
		s.progress.Note(fmt.Sprintf("The session ends with your credential, in %s.", time.Until(answer.Until).Round(time.Second)))
	}
	if !printOnly && browser.OpenURL(link) != nil {
		s.progress.Note("No browser could be started: open it yourself.")
	}
	if client.Forwarded == nil {
		return nil
	}
	s.progress.Note("It goes through a port-forward, which lasts until you press Ctrl-C.")
	if err := <-client.Forwarded; ctx.Err() == nil {
		return fmt.Errorf("the port-forward has ended: %w", err)
	}
	return nil
}
