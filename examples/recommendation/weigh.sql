-- Cleans one day's log, and writes a line for each customer, with a word for each item: ITEM:SCORE:NORM.
-- SCORE is the customer's interest in the item, and NORM the sum of the squares of all the item's scores.
CREATE TEMPORARY EXTERNAL TABLE behaviour (customer BIGINT, item BIGINT, kind STRING, happened STRING)
ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION '${INPUT}';

WITH events AS (
    SELECT DISTINCT customer, item, kind, happened FROM behaviour
    WHERE customer IS NOT NULL AND item IS NOT NULL AND kind IN ('buy', 'fav', 'car', 'pv') AND happened LIKE '${DAY} %'
), scores AS (
    SELECT customer, item, SUM(CASE kind WHEN 'buy' THEN 5 WHEN 'fav' THEN 3 WHEN 'car' THEN 2 ELSE 1 END) AS score
    FROM events GROUP BY customer, item
), normed AS (
    SELECT customer, item, score, SUM(score * score) OVER (PARTITION BY item) AS norm FROM scores
)
INSERT OVERWRITE DIRECTORY '${OUTPUT}'
SELECT CONCAT_WS(' ', COLLECT_LIST(CONCAT(item, ':', score, ':', norm))) FROM normed GROUP BY customer;
