package roster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pabal-dev/pabal/internal/reach"
	"github.com/pabal-dev/pabal/internal/recipients"
)

const (
	// lanes is how many requests are in flight. An id always takes the same one, so its later row wins.
	lanes = 3
	// These stay within the API's limits on a request.
	laneItems = 1000
	laneBytes = 3 << 20
)

// patience outlasts a short outage. A request is safe to repeat.
var patience = wait.Backoff{Duration: 250 * time.Millisecond, Factor: 2, Steps: 8}

// Import stores the rows of a file that was opened with recipients.Options.Subscribers.
type Import struct {
	File *recipients.File
	API  *reach.Client
	// Topics are followed by everybody in the file.
	Topics []string
	// Zone is that of the times that name none, or nil.
	Zone *time.Location

	// Failed is told of each bad row, in order. Note and Progress may be called meanwhile.
	Failed   func(Failure)
	Note     func(string)
	Progress func(readBytes, allBytes int, so Summary)
}

// Failure is a row that was not stored.
type Failure struct {
	Row     int    `json:"row"`
	Message string `json:"message"`
}

// Summary counts rows.
type Summary struct {
	Stored int `json:"stored"`
	Failed int `json:"failed"`
	// StaleConsent counts the grants that gave way to a withdrawal or an opt-out.
	StaleConsent int `json:"staleConsent"`
}

// lane is one request.
type lane struct {
	Items []json.RawMessage `json:"items"`
	rows  []int
	bytes int
}

// round is the rows that are sent together, while the next are read.
type round struct {
	lanes               [lanes]lane
	failures            []Failure
	readBytes, allBytes int
}

// Run returns what was done even if there is an error.
func (i *Import) Run(ctx context.Context) (summary Summary, err error) {
	group, ctx := errgroup.WithContext(ctx)
	rounds := make(chan *round)
	var readErr error
	group.Go(func() error {
		defer close(rounds)
		readErr = i.read(ctx, rounds) // What was read before a fault in the file is still stored.
		return nil
	})
	group.Go(func() error {
		for next := range rounds {
			if err := i.send(ctx, next, &summary); err != nil {
				return err
			}
			i.Progress(next.readBytes, next.allBytes, summary)
		}
		return readErr
	})
	err = group.Wait()
	return summary, err
}

func (i *Import) read(ctx context.Context, rounds chan<- *round) error {
	reader, current := rowReader{topics: i.Topics, zone: i.Zone}, &round{}
	flush := func() error {
		current.readBytes, current.allBytes = i.File.Progress()
		select {
		case rounds <- current:
			current = &round{}
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	err := i.File.EachFields(func(row recipients.Fields) error {
		if !row.IsJSON && reader.columns == nil {
			if err := reader.learn(&row); err != nil {
				return err
			}
			if names := reader.attributes(); len(names) > 0 {
				i.Note("These columns become attributes: " + strings.Join(names, ", ") + ".")
			}
		}
		if full := current.add(&reader, &row); full {
			return flush()
		}
		return nil
	})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return errors.Join(err, flush())
}

func (r *round) add(reader *rowReader, row *recipients.Fields) (full bool) {
	var id string
	var item json.RawMessage
	var err error
	if row.Problem != "" {
		err = errors.New(row.Problem)
	} else if err = reader.learn(row); err == nil {
		id, item, err = reader.read(row)
	}
	if err != nil {
		r.failures = append(r.failures, Failure{row.Number, err.Error()})
		return len(r.failures) >= laneItems
	}
	l := &r.lanes[crc32.ChecksumIEEE([]byte(id))%lanes]
	l.Items, l.rows, l.bytes = append(l.Items, item), append(l.rows, row.Number), l.bytes+len(item)
	return len(l.Items) >= laneItems || l.bytes >= laneBytes
}

// answer is the API's to one request.
type answer struct {
	Done, StaleConsent int
	Failed             []struct {
		Index   int
		Message string
	}
}

func (i *Import) send(ctx context.Context, r *round, summary *Summary) error {
	var answers [lanes]answer
	var requests errgroup.Group
	for n := range r.lanes {
		if len(r.lanes[n].Items) > 0 {
			requests.Go(func() error { return i.patch(ctx, &r.lanes[n], &answers[n]) })
		}
	}
	if err := requests.Wait(); err != nil {
		return fmt.Errorf("storing subscribers: %w", err)
	}
	for n, got := range answers {
		summary.Stored, summary.StaleConsent = summary.Stored+got.Done, summary.StaleConsent+got.StaleConsent
		for _, failed := range got.Failed {
			r.failures = append(r.failures, Failure{r.lanes[n].rows[failed.Index], failed.Message})
		}
	}
	slices.SortFunc(r.failures, func(a, b Failure) int { return a.Row - b.Row })
	for _, failure := range r.failures {
		summary.Failed++
		i.Failed(failure)
	}
	return nil
}

func (i *Import) patch(ctx context.Context, l *lane, into *answer) (err error) {
	waitErr := wait.ExponentialBackoffWithContext(ctx, patience, func(ctx context.Context) (done bool, _ error) {
		err = i.API.Do(ctx, http.MethodPatch, "subscribers", l, into)
		if done = ctx.Err() != nil || !mayPass(err); !done {
			i.Note("Waiting. " + err.Error())
		}
		return done, nil
	})
	return cmp.Or(err, waitErr)
}

func mayPass(err error) bool {
	if problem, refused := errors.AsType[*reach.Problem](err); refused {
		return problem.Status == http.StatusTooManyRequests || problem.Status >= http.StatusBadGateway
	}
	return err != nil
}
