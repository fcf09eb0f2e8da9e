-- +goose Up

-- The commands that each job has been given.
CREATE TABLE audit (
    job_id TEXT NOT NULL,
    given  BIGINT NOT NULL,
    sealed BYTEA NOT NULL
);
CREATE INDEX audit_by_job ON audit (job_id, given);

-- Jobs whose own rows are gone, and whose children and other rows are still to be removed.
CREATE TABLE purging (
    job_id TEXT PRIMARY KEY
);

CREATE INDEX workflow_runs_by_definition ON workflow_runs (definition);
