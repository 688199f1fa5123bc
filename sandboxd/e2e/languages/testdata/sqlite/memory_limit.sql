CREATE TABLE kept AS
WITH RECURSIVE forever(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM forever)
SELECT zeroblob(1 << 20) FROM forever;
