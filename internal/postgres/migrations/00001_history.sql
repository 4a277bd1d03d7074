-- +goose Up

-- One row for each Message or MessageBatch. Whoever changes an object's rows in
-- the other tables holds the lock on this one.
CREATE TABLE objects (
    created        timestamptz NOT NULL,
    uid            uuid NOT NULL,
    version        bigint NOT NULL,  -- the resourceVersion that was archived
    namespace      uuid NOT NULL,
    open           boolean NOT NULL, -- a delivery has yet to end
    abandoned      boolean NOT NULL, -- it was deleted while open
    restored       boolean NOT NULL, -- it came back from a backup, nobody released it, and it made no attempt
    namespace_name text COLLATE "C" NOT NULL,
    kind           text COLLATE "C" NOT NULL,
    name           text COLLATE "C" NOT NULL,
    spec           bytea NOT NULL,   -- JSON: a Message's spec, or a batch's defaults
    entries        bytea,            -- a batch's entriesGzip
    PRIMARY KEY (created, uid)
) PARTITION BY RANGE (created);
ALTER TABLE objects ALTER entries SET STORAGE EXTERNAL;
CREATE INDEX objects_by_name ON objects (namespace, name, created, uid);
CREATE INDEX objects_open ON objects (uid) WHERE open;

-- One row for each delivery. It has one index, since each costs as much as the
-- row: searches find their rows through terms and tallies.
CREATE TABLE deliveries (
    created         timestamptz NOT NULL,
    uid             uuid NOT NULL,
    sent_at         timestamptz,
    delivered_at    timestamptz,
    index           smallint NOT NULL,
    reported        boolean NOT NULL, -- a report came after the object was gone
    channel         text COLLATE "C" NOT NULL,
    phase           text COLLATE "C" NOT NULL,
    category        text COLLATE "C" NOT NULL,
    reason          text NOT NULL,
    provider        text NOT NULL,
    address         text NOT NULL,
    template        text NOT NULL,
    priority        text NOT NULL,
    idempotency_key text NOT NULL,
    record          bytea NOT NULL,   -- the state machine's record with every attempt, packed
    terms           bigint[] NOT NULL,
    PRIMARY KEY (created, uid, index)
) PARTITION BY RANGE (created);

-- Finds deliveries by a hash of an address, a key or a vendor's id, in the order of a search.
CREATE TABLE terms (
    term    bigint NOT NULL,
    created timestamptz NOT NULL,
    uid     uuid NOT NULL,
    index   smallint NOT NULL,
    facets  integer NOT NULL -- hashes of the delivery's category, channel and phase
) PARTITION BY RANGE (created);
CREATE INDEX terms_by_term ON terms (term, created, uid, index) INCLUDE (facets);

-- Finds and counts deliveries by category, channel and phase. Most batches take one or two rows.
CREATE TABLE tallies (
    created   timestamptz NOT NULL,
    uid       uuid NOT NULL,
    namespace uuid NOT NULL,
    channel   text COLLATE "C" NOT NULL,
    phase     text COLLATE "C" NOT NULL,
    category  text COLLATE "C" NOT NULL,
    indexes   smallint[] NOT NULL -- ascending
) PARTITION BY RANGE (created);
CREATE INDEX tallies_by_object ON tallies (uid);
CREATE INDEX tallies_by_phase ON tallies (namespace, channel, phase, created, uid);
CREATE INDEX tallies_by_category ON tallies (namespace, category, channel, phase, created, uid) WHERE category <> '';

CREATE TABLE idempotency_keys (
    expires_at  timestamptz NOT NULL, -- 24 hours after the owner is due
    namespace   uuid NOT NULL,
    owner_uid   uuid NOT NULL,
    key         bytea NOT NULL,
    owner_id    text NOT NULL,
    fingerprint bytea NOT NULL,
    PRIMARY KEY (namespace, key)
);
CREATE INDEX idempotency_keys_by_expiry ON idempotency_keys (expires_at);

-- The weeks, from Monday 00:00 UTC, that have partitions.
CREATE TABLE weeks (start timestamptz PRIMARY KEY);

-- +goose StatementBegin
CREATE FUNCTION partitions_of(week timestamptz) RETURNS TABLE (parent text, child text)
LANGUAGE sql AS $$
    SELECT name, name || to_char(week AT TIME ZONE 'UTC', '_YYYYMMDD')
    FROM unnest(ARRAY['objects', 'deliveries', 'terms', 'tallies']) AS name
$$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE FUNCTION add_week(moment timestamptz) RETURNS void
LANGUAGE plpgsql SET timezone = 'UTC' AS $$
DECLARE
    week timestamptz := date_trunc('week', moment);
    part record;
BEGIN
    -- The lock on the week's row makes callers take turns.
    INSERT INTO weeks VALUES (week) ON CONFLICT (start) DO UPDATE SET start = week;
    -- Attaching waits for no reader, as CREATE TABLE ... PARTITION OF would for a whole backup.
    FOR part IN SELECT * FROM partitions_of(week) WHERE to_regclass(child) IS NULL LOOP
        EXECUTE format('CREATE TABLE %I (LIKE %I INCLUDING CONSTRAINTS INCLUDING DEFAULTS INCLUDING STORAGE)', part.child, part.parent);
        EXECUTE format('ALTER TABLE %I ATTACH PARTITION %I FOR VALUES FROM (%L) TO (%L)',
            part.parent, part.child, week, week + interval '1 week');
    END LOOP;
END
$$;
-- +goose StatementEnd

-- Gives a namespace what earlier namespaces of its name left, and returns the number of objects.
-- +goose StatementBegin
CREATE FUNCTION adopt_namespace(heir_name text, heir uuid) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    earlier uuid[] := ARRAY(SELECT DISTINCT namespace FROM objects WHERE namespace_name = heir_name AND namespace <> heir);
    adopted bigint;
BEGIN
    UPDATE objects SET namespace = heir WHERE namespace = ANY (earlier) AND namespace_name = heir_name;
    GET DIAGNOSTICS adopted = ROW_COUNT;
    UPDATE tallies t SET namespace = heir FROM objects o
    WHERE t.namespace = ANY (earlier) AND (o.created, o.uid, o.namespace) = (t.created, t.uid, heir);
    WITH moved AS (DELETE FROM idempotency_keys WHERE namespace = ANY (earlier) RETURNING *)
    INSERT INTO idempotency_keys (expires_at, namespace, owner_uid, key, owner_id, fingerprint)
    SELECT expires_at, heir, owner_uid, key, owner_id, fingerprint FROM moved ORDER BY expires_at DESC
    ON CONFLICT DO NOTHING;
    RETURN adopted;
END
$$;
-- +goose StatementEnd
