SELECT department, name
FROM (SELECT *, rank() OVER (PARTITION BY department ORDER BY salary DESC) AS place FROM staff) AS ranked
WHERE place = 1
ORDER BY department, name;
