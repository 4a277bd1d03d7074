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

-- One row for each delivery. Most searches find their rows through terms and
-- tallies, since each index here costs as much as the row.
CREATE TABLE deliveries (
    created         timestamptz NOT NULL,
    uid             uuid NOT NULL,
    sent_at         timestamptz,
    delivered_at    timestamptz,
    tenant          integer NOT NULL,  -- a hash of the namespace's name
    index           smallint NOT NULL,
    signals         smallint NOT NULL, -- bits for what its recipient can be seen to do
    reported        boolean NOT NULL,  -- a report came after the object was gone
    erased          boolean NOT NULL,  -- its subscriber was deleted
    subscriber      text COLLATE "C" NOT NULL,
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
    engagement      jsonb,            -- what its recipient did, if anything
    PRIMARY KEY (created, uid, index)
) PARTITION BY RANGE (created);
-- A fan-out goes by id, so it writes this index in order, where terms would scatter.
CREATE INDEX deliveries_by_subscriber ON deliveries (tenant, subscriber, created, uid, index) WHERE subscriber <> '';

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

-- What recipients did, until it is moved to their deliveries' rows.
CREATE TABLE engagements (
    created     timestamptz NOT NULL,
    uid         uuid NOT NULL,
    noted       timestamptz NOT NULL DEFAULT now(),
    due         timestamptz NOT NULL DEFAULT now(), -- when to look for the delivery
    index       smallint NOT NULL,
    event       text COLLATE "C" NOT NULL,
    action      text NOT NULL,
    device_type text NOT NULL,
    os_version  text NOT NULL,
    app_version text NOT NULL,
    PRIMARY KEY (uid, index, event)
);
CREATE INDEX engagements_by_due ON engagements (due);

-- Counts deliveries by the hour of their registration.
CREATE TABLE counts (
    hour       timestamptz NOT NULL,
    namespace  uuid NOT NULL,
    deliveries integer NOT NULL,
    sent       integer NOT NULL,
    confirmed  integer NOT NULL, -- by the vendor's report
    received   integer NOT NULL, -- by the app's receipt
    delivered  integer NOT NULL, -- by either, or by anything that the recipient did
    opened     integer NOT NULL,
    clicked    integer NOT NULL,
    opted_out  integer NOT NULL,
    signals    smallint NOT NULL,
    channel    text COLLATE "C" NOT NULL,
    category   text COLLATE "C" NOT NULL,
    provider   text COLLATE "C" NOT NULL,
    outcome    text COLLATE "C" NOT NULL, -- OPEN, SENT, or the reason of a failure
    PRIMARY KEY (namespace, hour, channel, category, provider, outcome, signals)
) WITH (fillfactor = 90);
CREATE INDEX counts_by_hour ON counts (hour);

-- What is yet to be added to counts. Writers only append here, so none waits for another.
CREATE TABLE count_changes (LIKE counts);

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

-- Gives a namespace what earlier namespaces of its name left, in every table that has a
-- column namespace, and returns the number of objects. Where both have a row, the heir's stays.
-- An earlier namespace that never had a message left no trace of its name, and is given as earlier.
-- +goose StatementBegin
CREATE FUNCTION adopt_namespace(heir_name text, heir uuid, earlier uuid[] DEFAULT '{}') RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    nobody CONSTANT uuid := '00000000-0000-0000-0000-000000000000';
    adopted bigint;
    owned record;
    ancestor uuid;
    place tid;
BEGIN
    -- Newest first. Objects whose namespace was gone before it was seen are nobody's, whatever their name.
    earlier := array_remove(array_remove(ARRAY(
        SELECT namespace FROM objects WHERE namespace_name = heir_name GROUP BY 1 ORDER BY max(created) DESC) || earlier, heir), nobody);
    UPDATE objects SET namespace = heir WHERE namespace = ANY (earlier) OR (namespace = nobody AND namespace_name = heir_name);
    GET DIAGNOSTICS adopted = ROW_COUNT;
    UPDATE tallies t SET namespace = heir FROM objects o
    WHERE t.namespace = nobody AND (o.created, o.uid, o.namespace) = (t.created, t.uid, heir);

    -- Counts add up instead. The lock keeps the operator from moving them meanwhile.
    LOCK counts IN SHARE ROW EXCLUSIVE MODE;
    WITH moved AS (DELETE FROM counts WHERE namespace = ANY (earlier) RETURNING *) INSERT INTO count_changes SELECT * FROM moved;

    FOR owned IN SELECT c.oid::regclass AS name FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid
        WHERE c.relkind = 'r' AND c.relnamespace = (SELECT relnamespace FROM pg_class WHERE oid = 'objects'::regclass)
        AND a.attname = 'namespace' AND a.atttypid = 'uuid'::regtype ORDER BY c.oid
    LOOP
        FOREACH ancestor IN ARRAY earlier LOOP
            BEGIN
                EXECUTE format('UPDATE %s SET namespace = $1 WHERE namespace = $2', owned.name) USING heir, ancestor;
            EXCEPTION WHEN unique_violation THEN
                FOR place IN EXECUTE format('SELECT ctid FROM %s WHERE namespace = $1 FOR UPDATE', owned.name) USING ancestor LOOP
                    BEGIN
                        EXECUTE format('UPDATE %s SET namespace = $1 WHERE ctid = $2', owned.name) USING heir, place;
                    EXCEPTION WHEN unique_violation THEN
                        EXECUTE format('DELETE FROM %s WHERE ctid = $1', owned.name) USING place;
                    END;
                END LOOP;
            END;
        END LOOP;
    END LOOP;
    RETURN adopted;
END
$$;
-- +goose StatementEnd
