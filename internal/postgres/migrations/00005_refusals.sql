-- +goose Up

-- The attempts whose refusal for an opt-out has taken effect. A second time would undo a consent given since.
CREATE TABLE refusals (
    noted timestamptz NOT NULL DEFAULT now(),
    uid   uuid NOT NULL,
    index smallint NOT NULL,
    claim integer NOT NULL,
    PRIMARY KEY (uid, index, claim)
);
CREATE INDEX refusals_by_age ON refusals (noted);
