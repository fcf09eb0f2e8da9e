-- Run with `testbed beeline -f tables.q`. The INSERT makes the partition that the coordinator waits for.
DROP TABLE IF EXISTS invites;
DROP TABLE IF EXISTS oozie;
CREATE TABLE invites (name STRING) PARTITIONED BY (ds STRING, region STRING);
CREATE TABLE oozie LIKE invites;
INSERT INTO invites PARTITION (ds = '2010-01-01', region = 'usa') VALUES ('Asha'), ('Bruno');
