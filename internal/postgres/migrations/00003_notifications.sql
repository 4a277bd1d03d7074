-- +goose Up

-- Whoever changes these tables holds the namespace's advisory lock.

-- One row for each Notification, from when it is first seen.
CREATE TABLE notifications (
    uid            uuid PRIMARY KEY,
    namespace      uuid NOT NULL,
    created        timestamptz NOT NULL,
    version        bigint NOT NULL, -- its first resourceVersion, which orders events within a second
    expires_at     timestamptz,
    finished_at    timestamptz,
    namespace_name text COLLATE "C" NOT NULL,
    name           text COLLATE "C" NOT NULL,
    type           text COLLATE "C" NOT NULL,
    key            bytea,           -- the hash of an idempotency key, which only its first user has
    key_expires_at timestamptz,
    fingerprint    bytea,           -- of the spec, by which a repeated request and a restored object are known
    actor          jsonb,           -- this and variables go when it finishes
    variables      bytea,
    progress       jsonb NOT NULL,
    audience       integer NOT NULL DEFAULT 0
) WITH (fillfactor = 70);
CREATE INDEX notifications_by_name ON notifications (name, namespace, created);
CREATE INDEX notifications_by_key ON notifications (namespace, key) WHERE key IS NOT NULL;
CREATE INDEX notifications_by_end ON notifications (finished_at);

-- One row for each event that waits for a subscriber on a channel. Those of one
-- subscriber, type, channel and grouping are released together, when the first is due.
CREATE TABLE held (
    namespace    uuid NOT NULL,
    notification uuid NOT NULL,
    due_at       timestamptz NOT NULL,
    grouping     bigint NOT NULL,           -- a hash of the values of the digest's groupBy
    subscriber   text COLLATE "C" NOT NULL, -- empty once the person is deleted
    type         text COLLATE "C" NOT NULL,
    channel      text COLLATE "C" NOT NULL,
    reason       text COLLATE "C" NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0.02);
CREATE INDEX held_by_subscriber ON held (namespace, subscriber, type, channel, grouping, due_at);
-- It leaves out what is parked, so only a query that says so can use it: one for a subscriber would read the whole stream.
CREATE INDEX held_by_time ON held (namespace, type, channel, due_at) WHERE due_at < '9000-01-01Z';
CREATE INDEX held_by_notification ON held (notification, due_at);

-- When each subscriber was last sent to on a channel that has a cap.
CREATE TABLE debits (
    namespace   uuid NOT NULL,
    overflowing boolean NOT NULL, -- something waits for room, and what is new must not overtake it
    subscriber  text COLLATE "C" NOT NULL,
    channel     text COLLATE "C" NOT NULL,
    times       bytea NOT NULL,   -- Unix milliseconds in eight bytes each, oldest first
    PRIMARY KEY (namespace, subscriber, channel)
) WITH (fillfactor = 70);

-- One row for each MessageBatch that was decided on, until all of its deliveries are counted.
CREATE TABLE outbox (
    name           text COLLATE "C" PRIMARY KEY,
    namespace      uuid NOT NULL,
    created        timestamptz NOT NULL,
    size           integer NOT NULL,
    namespace_name text COLLATE "C" NOT NULL,
    stream         text COLLATE "C" NOT NULL, -- <type>/<channel> if it was released from held
    channel        text COLLATE "C" NOT NULL, -- empty if its entries differ
    refusal        text NOT NULL DEFAULT '',  -- why the API server would not create it
    batch          bytea                      -- JSON, until it is known to be created
);
ALTER TABLE outbox ALTER batch SET STORAGE EXTERNAL;
CREATE INDEX outbox_by_stream ON outbox (namespace, stream);

-- Which entries of a batch count for a Notification.
CREATE TABLE shares (
    notification uuid NOT NULL,
    batch        text COLLATE "C" NOT NULL REFERENCES outbox ON DELETE CASCADE,
    indexes      smallint[], -- NULL for all of them
    merged       smallint[], -- those among them that tell of other events too
    PRIMARY KEY (notification, batch)
);
CREATE INDEX shares_by_batch ON shares (batch);

-- What waits for somebody's quiet hours is looked at again when those change. It
-- takes no turn on the namespace's lock, so it passes over what is being released.
-- +goose StatementBegin
CREATE FUNCTION reconsider_held() RETURNS trigger
LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    UPDATE held SET due_at = 'epoch' WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM held WHERE namespace = NEW.namespace AND subscriber = NEW.id AND reason = 'QuietHours' FOR UPDATE SKIP LOCKED));
    RETURN NULL;
END
$$;
-- +goose StatementEnd
CREATE TRIGGER hours_changed AFTER UPDATE ON subscribers FOR EACH ROW
    WHEN ((OLD.quiet_hours, OLD.timezone) <> (NEW.quiet_hours, NEW.timezone)) EXECUTE FUNCTION reconsider_held();
