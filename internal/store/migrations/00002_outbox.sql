-- +goose Up

-- What each subscriber needs in order to tell of the job's current run, sealed. NULL if there is nobody to tell.
ALTER TABLE workflow_jobs ADD COLUMN audience BYTEA;

-- A queue exists while it has entries. It is due at its next try, or when its holder's lease runs out.
CREATE TABLE outbox_queues (
    kind     TEXT NOT NULL,
    name     TEXT NOT NULL,
    last_seq BIGINT NOT NULL,
    due      BIGINT NOT NULL,
    holder   TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (kind, name)
);
CREATE INDEX outbox_queues_by_due ON outbox_queues (due);

CREATE TABLE outbox (
    kind     TEXT NOT NULL,
    name     TEXT NOT NULL,
    seq      BIGINT NOT NULL,
    posted   BIGINT NOT NULL,
    failures INTEGER NOT NULL DEFAULT 0,
    sealed   BYTEA NOT NULL,
    PRIMARY KEY (kind, name, seq)
);
