-- +goose Up

-- There are no foreign keys: whoever adds a device or a member holds a lock on the subscriber's row.
-- Only the primary key starts with the namespace, so that no query can take the wrong index.

-- What a subscriber lacks is the empty string.
CREATE TABLE subscribers (
    namespace   uuid NOT NULL,
    created     timestamptz NOT NULL,
    id          text COLLATE "C" NOT NULL,
    email       text COLLATE "C" NOT NULL DEFAULT '',
    phone       text COLLATE "C" NOT NULL DEFAULT '',
    chat        text COLLATE "C" NOT NULL DEFAULT '',
    webhook     text COLLATE "C" NOT NULL DEFAULT '',
    locale      text NOT NULL DEFAULT '',
    timezone    text NOT NULL DEFAULT '',
    quiet_hours text NOT NULL DEFAULT '', -- 22:00-07:00
    preferences text NOT NULL DEFAULT '', -- JSON
    consent     text NOT NULL DEFAULT '', -- channel:level:dated:microseconds, with spaces between channels
    attributes  text NOT NULL DEFAULT '', -- JSON, as it was given
    PRIMARY KEY (namespace, id)
);
CREATE INDEX subscribers_by_email ON subscribers (lower(email)) WHERE email <> '';
CREATE INDEX subscribers_by_phone ON subscribers (phone) WHERE phone <> '';
CREATE INDEX subscribers_by_chat ON subscribers USING hash (chat) WHERE chat <> '';
CREATE INDEX subscribers_by_webhook ON subscribers USING hash (webhook) WHERE webhook <> '';

CREATE TABLE devices (
    namespace   uuid NOT NULL,
    digest      uuid NOT NULL, -- of the token, as in suppressions
    registered  timestamptz NOT NULL,
    subscriber  text COLLATE "C" NOT NULL,
    token       text NOT NULL,
    platform    text NOT NULL,
    app         text NOT NULL,
    device_type text NOT NULL,
    os_version  text NOT NULL,
    app_version text NOT NULL,
    PRIMARY KEY (digest, namespace)
);
CREATE INDEX devices_by_subscriber ON devices (subscriber, namespace);

-- The addresses and devices that subscribers have given up, so that a deletion finds what went to them.
CREATE TABLE past_addresses (
    namespace  uuid NOT NULL,
    until      timestamptz NOT NULL DEFAULT clock_timestamp(),
    subscriber text COLLATE "C" NOT NULL,
    channel    text COLLATE "C" NOT NULL,
    address    text COLLATE "C" NOT NULL
);
CREATE INDEX past_addresses_by_subscriber ON past_addresses (subscriber, namespace);
CREATE INDEX past_addresses_by_address ON past_addresses USING hash (lower(address));

-- +goose StatementBegin
CREATE FUNCTION note_past_address() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO past_addresses (namespace, subscriber, channel, address)
    SELECT OLD.namespace, OLD.id, channel, before
    FROM (VALUES ('email', OLD.email, NEW.email), ('sms', OLD.phone, NEW.phone)) AS given (channel, before, after)
    WHERE before NOT IN ('', after);
    RETURN NULL;
END
$$;
-- +goose StatementEnd
CREATE TRIGGER address_changed AFTER UPDATE ON subscribers FOR EACH ROW
    WHEN ((OLD.email, OLD.phone) <> (NEW.email, NEW.phone)) EXECUTE FUNCTION note_past_address();

-- +goose StatementBegin
CREATE FUNCTION note_past_device() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO past_addresses (namespace, subscriber, channel, address)
    VALUES (OLD.namespace, OLD.subscriber, CASE OLD.platform WHEN 'webpush' THEN 'webpush' ELSE 'push' END, OLD.token);
    RETURN NULL;
END
$$;
-- +goose StatementEnd
CREATE TRIGGER device_moved AFTER UPDATE ON devices FOR EACH ROW
    WHEN ((OLD.subscriber, OLD.token) <> (NEW.subscriber, NEW.token)) EXECUTE FUNCTION note_past_device();
CREATE TRIGGER device_removed AFTER DELETE ON devices FOR EACH ROW EXECUTE FUNCTION note_past_device();

-- Who follows which topic.
CREATE TABLE members (
    namespace  uuid NOT NULL,
    topic      text COLLATE "C" NOT NULL,
    subscriber text COLLATE "C" NOT NULL,
    PRIMARY KEY (namespace, topic, subscriber)
);
-- It has no order, so a page of a topic is never read through it.
CREATE INDEX members_by_subscriber ON members USING hash (subscriber);

-- One row for each address and reason, so that lifting one reason leaves the others.
CREATE TABLE suppressions (
    namespace uuid NOT NULL,
    digest    uuid NOT NULL, -- of the address alone, so that it holds under the UID that adopts it
    at        timestamptz NOT NULL,
    scope     smallint NOT NULL,
    reason    text COLLATE "C" NOT NULL,
    PRIMARY KEY (namespace, digest, reason)
);

-- Subscribers who were deleted, until nothing live is left of them.
CREATE TABLE erasures (
    namespace      uuid NOT NULL,
    at             timestamptz NOT NULL,
    settled        timestamptz, -- since when nothing from before is on its way into the cluster
    subscriber     text COLLATE "C" NOT NULL,
    namespace_name text COLLATE "C" NOT NULL,
    addresses      jsonb NOT NULL DEFAULT '[]', -- their hashes, each with the time in which it was the person's alone
    PRIMARY KEY (namespace, subscriber)
);
