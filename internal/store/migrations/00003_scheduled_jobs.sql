-- +goose Up
-- Coordinators and bundles. "due" is when the job should next have a turn, and "active" whether it can without a command.
CREATE TABLE scheduled_jobs (
    id         TEXT PRIMARY KEY,
    kind       TEXT NOT NULL,
    app_name   TEXT NOT NULL,
    app_path   TEXT NOT NULL,
    user_name  TEXT NOT NULL,
    group_name TEXT NOT NULL,
    bundle_id  TEXT NOT NULL,
    frequency  TEXT NOT NULL,
    unit       TEXT NOT NULL,
    status     TEXT NOT NULL,
    active     INTEGER NOT NULL,
    settling   INTEGER NOT NULL,
    due        BIGINT NOT NULL,
    version    BIGINT NOT NULL,
    created    BIGINT NOT NULL,
    modified   BIGINT NOT NULL,
    sealed     BYTEA NOT NULL
);
CREATE INDEX scheduled_jobs_by_created ON scheduled_jobs (kind, created);
CREATE INDEX scheduled_jobs_by_modified ON scheduled_jobs (modified);
CREATE INDEX scheduled_jobs_by_bundle ON scheduled_jobs (bundle_id) WHERE bundle_id <> '';
CREATE INDEX scheduled_jobs_by_due ON scheduled_jobs (due) WHERE active = 1;

-- Each definition, with its properties, that a coordinator or bundle has had.
CREATE TABLE revisions (
    job_id TEXT NOT NULL,
    hash   TEXT NOT NULL,
    sealed BYTEA NOT NULL,
    PRIMARY KEY (job_id, hash)
);

-- The answer to each command, so that a repeat gets the same one and does nothing.
CREATE TABLE orders (
    job_id  TEXT NOT NULL,
    id      TEXT NOT NULL,
    created BIGINT NOT NULL,
    sealed  BYTEA NOT NULL,
    PRIMARY KEY (job_id, id)
);

-- "claim" is the workflow job that may be stored for the action, and "workflow_id" the one that it follows.
CREATE TABLE coordinator_actions (
    job_id      TEXT NOT NULL,
    number      INTEGER NOT NULL,
    nominal     BIGINT NOT NULL,
    status      TEXT NOT NULL,
    live        INTEGER NOT NULL,
    claim       TEXT NOT NULL,
    workflow_id TEXT NOT NULL,
    version     BIGINT NOT NULL,
    modified    BIGINT NOT NULL,
    sealed      BYTEA NOT NULL,
    PRIMARY KEY (job_id, number)
);
CREATE UNIQUE INDEX coordinator_actions_by_nominal ON coordinator_actions (job_id, nominal);
CREATE INDEX coordinator_actions_by_version ON coordinator_actions (job_id, version);
CREATE INDEX coordinator_actions_live ON coordinator_actions (job_id, status, number) WHERE live = 1;

-- An action's resolved inputs and outputs, which may be large and seldom change.
CREATE TABLE coordinator_details (
    job_id TEXT NOT NULL,
    number INTEGER NOT NULL,
    sealed BYTEA NOT NULL,
    PRIMARY KEY (job_id, number)
);

-- "trail" is an output's path with each part replaced by its keyed hash, so that a prefix finds what lies in a folder.
CREATE TABLE coordinator_outputs (
    job_id TEXT NOT NULL,
    number INTEGER NOT NULL,
    trail  TEXT NOT NULL,
    PRIMARY KEY (job_id, number, trail)
);
CREATE INDEX coordinator_outputs_by_trail ON coordinator_outputs (job_id, trail);

CREATE INDEX workflow_jobs_by_parent ON workflow_jobs (parent_id) WHERE parent_id <> '';
