package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/pabal-dev/pabal/internal/audience/directory"
	"github.com/pabal-dev/pabal/internal/terminal"
)

func newSubscribersCommand(target *cluster) *cobra.Command {
	command := &cobra.Command{
		Use:   "subscribers",
		Short: "Import, look up and delete the people whom Notifications reach",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	var output format
	get := &cobra.Command{
		Use:   "get ID",
		Short: "Show a subscriber",
		Args:  cobra.MatchAll(cobra.ExactArgs(1), subscriberIDs),
		RunE: target.run(func(ctx context.Context, s *session, args []string) error {
			return s.getSubscriber(ctx, args[0], output)
		}),
	}
	formatVar(get.Flags(), &output)
	command.AddCommand(newImportCommand(target), get, &cobra.Command{
		Use:   "delete ID...",
		Short: "Cancel what is open for subscribers, and erase them for good",
		Args:  cobra.MatchAll(cobra.MinimumNArgs(1), subscriberIDs),
		RunE:  target.run(func(ctx context.Context, s *session, ids []string) error { return s.deleteSubscribers(ctx, ids) }),
	})
	return command
}

func subscriberIDs(_ *cobra.Command, ids []string) error {
	for _, id := range ids {
		if err := directory.CheckName(id); err != nil {
			return fmt.Errorf("%.60q is not a subscriber's id: %w", id, err)
		}
	}
	return nil
}

func (s *session) getSubscriber(ctx context.Context, id string, output format) error {
	api, err := s.api(ctx)
	if err != nil {
		return err
	}
	var subscriber json.RawMessage
	if err := api.Do(ctx, http.MethodGet, "subscribers/"+url.PathEscape(id), nil, &subscriber); err != nil {
		return err
	}
	if output == formatJSON {
		return terminal.JSON(s.out, subscriber)
	}
	text, err := yaml.JSONToYAML(subscriber)
	if err == nil {
		_, err = fmt.Fprint(s.out, terminal.Block(string(text)))
	}
	return err
}

func (s *session) deleteSubscribers(ctx context.Context, ids []string) error {
	const atOnce = 100
	api, err := s.api(ctx)
	if err != nil {
		return err
	}
	for some := range slices.Chunk(ids, atOnce) {
		var result struct{ Failed []struct{ Message string } }
		if err := api.Do(ctx, http.MethodPost, "subscribers/delete", map[string][]string{"items": some}, &result); err != nil {
			return err
		} else if len(result.Failed) > 0 {
			return errors.New(result.Failed[0].Message)
		}
		for _, id := range some {
			fmt.Fprintf(s.out, "%s is erased.\n", terminal.Line(id))
		}
	}
	return nil
}
