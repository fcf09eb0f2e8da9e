-- One schema serves SQLite and PostgreSQL. Times are microseconds since 1970, and 0 is none.
-- A column named "sealed" holds encrypted JSON, or an encrypted file.

-- +goose Up
CREATE TABLE workflow_jobs (
    id          TEXT PRIMARY KEY,
    run         INTEGER NOT NULL,
    app_name    TEXT NOT NULL,
    app_path    TEXT NOT NULL,
    user_name   TEXT NOT NULL,
    group_name  TEXT NOT NULL,
    external_id TEXT NOT NULL,
    parent_id   TEXT NOT NULL,
    status      TEXT NOT NULL,
    stage       TEXT NOT NULL,
    execution   TEXT NOT NULL DEFAULT '',
    stamp       BIGINT NOT NULL DEFAULT 0,
    version     BIGINT NOT NULL DEFAULT 0,
    cause_node  TEXT NOT NULL DEFAULT '',
    cause       TEXT NOT NULL DEFAULT '',
    created     BIGINT NOT NULL,
    started     BIGINT NOT NULL,
    ended       BIGINT NOT NULL DEFAULT 0,
    modified    BIGINT NOT NULL
);
CREATE INDEX workflow_jobs_by_created ON workflow_jobs (created);
CREATE INDEX workflow_jobs_by_status ON workflow_jobs (status, created);
CREATE INDEX workflow_jobs_by_name ON workflow_jobs (app_name, created, status);
CREATE INDEX workflow_jobs_by_user ON workflow_jobs (user_name, created, status);
CREATE INDEX workflow_jobs_by_external_id ON workflow_jobs (external_id) WHERE external_id <> '';
CREATE INDEX workflow_jobs_active ON workflow_jobs (stage) WHERE stage <> 'idle';

CREATE TABLE definitions (
    hash   TEXT PRIMARY KEY,
    sealed BYTEA NOT NULL
);

CREATE TABLE workflow_runs (
    job_id     TEXT NOT NULL,
    run        INTEGER NOT NULL,
    definition TEXT NOT NULL,
    sealed     BYTEA NOT NULL,
    PRIMARY KEY (job_id, run)
);

CREATE TABLE workflow_actions (
    job_id  TEXT NOT NULL,
    name    TEXT NOT NULL,
    ordinal BIGINT NOT NULL,
    version BIGINT NOT NULL,
    status  TEXT NOT NULL,
    ended   BIGINT NOT NULL,
    awaited INTEGER NOT NULL,
    sealed  BYTEA NOT NULL,
    PRIMARY KEY (job_id, name)
);
CREATE INDEX workflow_actions_by_version ON workflow_actions (job_id, version);
CREATE INDEX workflow_actions_awaited ON workflow_actions (job_id, awaited) WHERE awaited > 0;

CREATE TABLE attempts (
    job_id TEXT NOT NULL,
    run    INTEGER NOT NULL,
    node   TEXT NOT NULL,
    number INTEGER NOT NULL,
    runner TEXT NOT NULL,
    ended  BIGINT NOT NULL,
    sealed BYTEA NOT NULL,
    PRIMARY KEY (job_id, run, node, number)
);

-- The folders that runs have on HDFS, until they are removed.
CREATE TABLE cluster_folders (
    job_id    TEXT NOT NULL,
    run       INTEGER NOT NULL,
    runner    TEXT NOT NULL,
    user_name TEXT NOT NULL,
    made      BIGINT NOT NULL,
    PRIMARY KEY (job_id, run, runner)
);

-- Payloads that are too large for Temporal's history.
CREATE TABLE blobs (
    owner  TEXT NOT NULL,
    hash   TEXT NOT NULL,
    sealed BYTEA NOT NULL,
    PRIMARY KEY (owner, hash)
);
