-- +goose Up
-- "sealed" is the whole record; the other columns are for finding it. "job_id" is the workflow job or coordinator that
-- it belongs to, "due" its next deadline or 0, and a duration is in milliseconds or -1.
CREATE TABLE slas (
    id                TEXT PRIMARY KEY,
    job_id            TEXT NOT NULL,
    parent_id         TEXT NOT NULL,
    app_type          TEXT NOT NULL,
    app_name          TEXT NOT NULL,
    user_name         TEXT NOT NULL,
    job_status        TEXT NOT NULL,
    sla_status        TEXT NOT NULL,
    duration_event    TEXT NOT NULL,
    nominal           BIGINT NOT NULL,
    expected_start    BIGINT,
    expected_end      BIGINT NOT NULL,
    expected_duration BIGINT NOT NULL,
    actual_start      BIGINT,
    actual_end        BIGINT,
    actual_duration   BIGINT NOT NULL,
    due               BIGINT NOT NULL,
    created           BIGINT NOT NULL,
    modified          BIGINT NOT NULL,
    sealed            BYTEA NOT NULL
);
CREATE INDEX slas_by_job ON slas (job_id);
CREATE INDEX slas_by_parent ON slas (parent_id, nominal);
CREATE INDEX slas_by_nominal ON slas (nominal);
CREATE INDEX slas_by_due ON slas (due) WHERE due > 0;

-- The commands that a coordinator's SLAs have been given, which also hold for the actions to come.
CREATE TABLE sla_adjustments (
    job_id TEXT NOT NULL,
    seq    INTEGER NOT NULL,
    sealed BYTEA NOT NULL,
    PRIMARY KEY (job_id, seq)
);

-- The feed of /v1/sla. Its counter's row stays locked until a commit, so entries become visible in their order.
CREATE TABLE sla_feed (
    seq      BIGINT PRIMARY KEY,
    job_id   TEXT NOT NULL,
    sla_id   TEXT NOT NULL,
    app_name TEXT NOT NULL,
    sealed   BYTEA NOT NULL
);
CREATE INDEX sla_feed_by_job ON sla_feed (job_id);
CREATE TABLE sla_feed_counter (last_seq BIGINT NOT NULL);
INSERT INTO sla_feed_counter (last_seq) VALUES (0);
