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
    PRIMARY KEY (namespace, subscriber)
);
