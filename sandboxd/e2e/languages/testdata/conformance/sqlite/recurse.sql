WITH RECURSIVE depth(n) AS (SELECT 0 + line FROM input UNION ALL SELECT n - 1 FROM depth WHERE n > 1)
SELECT count(*) FROM depth;
