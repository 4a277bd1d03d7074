package archive

import (
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/postgres"
)

// A search walks one index from the newest entry, and stops when the page is full: the
// name's if there is an id, else the subscriber's, else a term's, else the tallies'. The
// statements are made of constants, and every value is a parameter. Each LIMIT and
// OFFSET in a subquery also keeps the planner from joining in another order.

const (
	// inRange holds for a table with the columns created and uid.
	inRange = `created >= @since AND created < @until AND created <= @created AND (created, uid) <= (@created, @uid)`

	newestFirst = `created DESC, uid DESC, index DESC`

	// The conditions on a delivery's row take the place of the first verb.
	searchByName = `SELECT ` + selectDelivery + `, o.kind, o.name
		FROM (SELECT created, uid, kind, name FROM objects WHERE namespace = @namespace AND name = @name AND ` + inRange + `
			ORDER BY created DESC, uid DESC OFFSET 0) o,
		LATERAL (SELECT * FROM deliveries d WHERE created = o.created AND uid = o.uid
			AND (created, uid, index) < (@created, @uid, @index) %s ORDER BY index DESC LIMIT @limit) d
		ORDER BY o.created DESC, o.uid DESC, d.index DESC LIMIT @limit`

	// ofSubscriber follows the index deliveries_by_subscriber.
	ofSubscriber = `tenant = @tenant AND subscriber = @subscriber AND subscriber <> ''`

	searchBySubscriber = `SELECT ` + selectDelivery + `, o.kind, o.name
		FROM (SELECT * FROM deliveries d WHERE ` + ofSubscriber + ` AND ` + inRange + `
			AND (created, uid, index) < (@created, @uid, @index) %s ORDER BY ` + newestFirst + ` OFFSET 0) d, ` + objectOfD + `
		ORDER BY d.created DESC, d.uid DESC, d.index DESC LIMIT @limit`

	searchByTerms = `SELECT DISTINCT ON (created, uid, index) found.* FROM unnest(@terms::bigint[]) AS wanted,
		LATERAL (SELECT ` + selectDelivery + `, o.kind, o.name
			FROM (SELECT created, uid, index FROM terms WHERE term = wanted AND facets & @mask = @facets AND ` + inRange + `
				AND (created, uid, index) < (@created, @uid, @index) ORDER BY ` + newestFirst + ` OFFSET 0) p, ` + rowsAtP + `
			ORDER BY p.created DESC, p.uid DESC, p.index DESC LIMIT @limit) found
		ORDER BY ` + newestFirst + ` LIMIT @limit`

	// Each channel and phase is one ordered run of the index. Every tally that is taken has
	// a delivery for the page, and ties keep an object's tallies together.
	newestTallies = `SELECT t.* FROM unnest(@channels::text[]) AS wanted_channel, unnest(@phases::text[]) AS wanted_phase,
		LATERAL (SELECT created, uid, indexes FROM tallies
			WHERE namespace = @namespace AND channel = wanted_channel AND phase = wanted_phase %[2]s AND ` + inRange + `
			AND ((created, uid) < (@created, @uid) OR indexes[1] < @index)
			ORDER BY created DESC, uid DESC FETCH FIRST (@limit) ROWS WITH TIES) t`

	// A tally is unpacked only if newer objects leave room on the page. Earlier
	// pages may have taken up to a whole batch of their deliveries.
	searchByTallies = `SELECT ` + selectDelivery + `, o.kind, o.name
		FROM (SELECT created, uid, index
			FROM (SELECT *, sum(cardinality(indexes)) OVER (ORDER BY created DESC, uid DESC RANGE UNBOUNDED PRECEDING)
					- sum(cardinality(indexes)) OVER (ORDER BY created DESC, uid DESC RANGE CURRENT ROW) AS newer
				FROM (` + newestTallies + ` ORDER BY created DESC, uid DESC FETCH FIRST (@limit) ROWS WITH TIES) t) t,
			unnest(indexes) AS index
			WHERE newer < @limit + @batch AND (created, uid, index) < (@created, @uid, @index)
			ORDER BY ` + newestFirst + ` LIMIT @limit) p, ` + rowsAtP + `
		ORDER BY p.created DESC, p.uid DESC, p.index DESC`

	rowsAtP = `LATERAL (SELECT * FROM deliveries d WHERE created = p.created AND uid = p.uid AND index = p.index %[1]s LIMIT 1) d, ` + objectOfD

	objectOfD = `LATERAL (SELECT kind, name FROM (SELECT kind, name, namespace FROM objects WHERE created = d.created AND uid = d.uid LIMIT 1) o
			WHERE namespace = @namespace) o`
)

var (
	endOfTime = time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)
	phases    = []v1alpha1.Phase{v1alpha1.PhasePending, v1alpha1.PhaseSending, v1alpha1.PhaseSent, v1alpha1.PhaseFailed}
	// The empty channel is that of entries that name no valid one.
	channels = append(v1alpha1.Channels(), "")
)

// statement gathers the conditions on a row of deliveries, and the values of all parameters.
type statement struct {
	conditions strings.Builder
	args       pgx.NamedArgs
}

func (s *statement) require(condition, name string, value any) {
	s.conditions.WriteString(" AND " + condition)
	s.args[name] = value
}

func searchStatement(q *Query, namespace uuid.UUID, cutoff time.Time) (string, pgx.NamedArgs, error) {
	filter, after := &q.Filter, Position{Created: endOfTime}
	if q.After != nil {
		after = *q.After
	}
	since := filter.Since.Or(cutoff)
	if since.Before(cutoff) {
		since = cutoff
	}
	s := &statement{args: pgx.NamedArgs{
		"namespace": postgres.UUID(namespace), "since": since, "until": filter.Until.Or(endOfTime), "limit": q.Limit,
		"created": after.Created, "uid": postgres.UUID(after.UID), "index": min(max(after.Index, 0), v1alpha1.MaxBatchEntries),
	}}
	category := postgres.Text(filter.Category)
	for _, facet := range [][2]string{
		{"category", category}, {"channel", postgres.Text(string(filter.Channel))}, {"phase", postgres.Text(string(filter.Phase))},
		{"subscriber", postgres.Text(filter.Subscriber)},
	} {
		if column, value := facet[0], facet[1]; value != "" {
			s.require("d."+column+" = @"+column, column, value)
		}
	}
	rarest := s.requireTerms(q)

	switch {
	case filter.ID != "":
		return s.byName(filter.ID)
	case filter.Subscriber != "":
		s.args["tenant"] = Tenant(q.Namespace)
		return fmt.Sprintf(searchBySubscriber, &s.conditions), s.args, nil
	case len(rarest) > 0:
		s.args["terms"] = rarest
		s.args["facets"], s.args["mask"] = Facets(category, filter.Channel, filter.Phase)
		return fmt.Sprintf(searchByTerms, &s.conditions), s.args, nil
	default:
		s.args["channels"], s.args["phases"] = oneOrAll(filter.Channel, channels), oneOrAll(filter.Phase, phases)
		s.args["batch"] = v1alpha1.MaxBatchEntries
		var ofCategory string
		if category != "" {
			ofCategory = `AND category = @category AND category <> ''`
		}
		return fmt.Sprintf(searchByTallies, "", ofCategory), s.args, nil
	}
}

// requireTerms returns the terms of the field that is likely to have the fewest deliveries.
func (s *statement) requireTerms(q *Query) (rarest []int64) {
	require := func(field Field, values ...string) {
		rarest = nil
		for _, value := range values {
			rarest = append(rarest, Term(q.Namespace, field, value))
		}
		s.require("d.terms && @"+string(field)+"::bigint[]", string(field), rarest)
	}
	if len(q.Addresses) > 0 {
		require(FieldAddress, q.Addresses...)
	}
	if q.Filter.Key != "" {
		require(FieldKey, q.Filter.Key)
	}
	if q.Filter.ProviderMessageID != "" {
		require(FieldVendorID, q.Filter.ProviderMessageID)
	}
	return rarest
}

func (s *statement) byName(text string) (string, pgx.NamedArgs, error) {
	id, err := delivery.ParseID(text)
	if err != nil {
		return "", nil, err
	}
	s.args["name"] = postgres.Text(id.Name)
	if id.InBatch {
		s.require(`o.kind = 'MessageBatch' AND d.index = @entry`, "entry", id.Index)
	}
	return fmt.Sprintf(searchByName, &s.conditions), s.args, nil
}

func oneOrAll[T ~string](one T, all []T) []T {
	if one == "" {
		return all
	}
	return []T{T(postgres.Text(string(one)))}
}
