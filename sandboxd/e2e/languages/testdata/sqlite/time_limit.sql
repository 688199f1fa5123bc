WITH RECURSIVE forever(n) AS (SELECT 1 UNION ALL SELECT n FROM forever)
SELECT count(*) FROM forever;
