-- +goose Up

-- How many workflow jobs there are of each user and status: for each name where "named" is 1, and for all names where it is 0.
CREATE TABLE workflow_tallies (
    named     INTEGER NOT NULL,
    app_name  TEXT NOT NULL,
    user_name TEXT NOT NULL,
    status    TEXT NOT NULL,
    jobs      BIGINT NOT NULL,
    PRIMARY KEY (named, app_name, user_name, status)
);
INSERT INTO workflow_tallies SELECT 1, app_name, user_name, status, count(*) FROM workflow_jobs GROUP BY app_name, user_name, status;
INSERT INTO workflow_tallies SELECT 0, '', user_name, status, count(*) FROM workflow_jobs GROUP BY user_name, status;

-- With or without a status, the newest jobs of a name or user lie side by side in one index.
DROP INDEX workflow_jobs_by_name;
DROP INDEX workflow_jobs_by_user;
CREATE INDEX workflow_jobs_by_user ON workflow_jobs (user_name, created);
CREATE INDEX workflow_jobs_by_name ON workflow_jobs (app_name, created);
CREATE INDEX workflow_jobs_by_user_and_status ON workflow_jobs (user_name, status, created);
CREATE INDEX workflow_jobs_by_name_and_status ON workflow_jobs (app_name, status, created);
