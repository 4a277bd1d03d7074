-- +goose Up

CREATE TABLE inbox_items (
    namespace  uuid NOT NULL,
    subscriber text COLLATE "C" NOT NULL,
    -- A namespace's writes take turns, so its ids rise in the order in which they become visible.
    id         bigint GENERATED ALWAYS AS IDENTITY,
    created_at timestamptz NOT NULL DEFAULT now(),
    read_at    timestamptz,
    dedupe_key text COLLATE "C" NOT NULL UNIQUE,

    -- The delivery's place in history.
    object_created timestamptz NOT NULL,
    object_uid     uuid NOT NULL,
    entry_index    integer NOT NULL,

    category text NOT NULL,
    subject  text NOT NULL,
    body     text NOT NULL,
    url      text NOT NULL,
    -- JSON, or empty. It is text so that it comes back as it was written.
    data     text NOT NULL,

    PRIMARY KEY (namespace, subscriber, id)
);

CREATE INDEX inbox_items_by_age ON inbox_items (created_at);
