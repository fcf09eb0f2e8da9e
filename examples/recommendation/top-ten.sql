-- Each item's ten most similar items. Of equals, the lower id comes first.
CREATE TEMPORARY EXTERNAL TABLE similarity (item BIGINT, related BIGINT, cosine DECIMAL(7, 6))
ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t' LOCATION '${INPUT}';

INSERT OVERWRITE DIRECTORY '${OUTPUT}' ROW FORMAT DELIMITED FIELDS TERMINATED BY ','
SELECT '${DAY}', item, place, related, cosine
FROM (SELECT item, related, cosine, ROW_NUMBER() OVER (PARTITION BY item ORDER BY cosine DESC, related) AS place FROM similarity) ranked
WHERE place <= 10;

-- Hive writes no done flag of its own.
dfs -touchz ${OUTPUT}/_SUCCESS;
