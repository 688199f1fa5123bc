SELECT DISTINCT ON (department) department, name FROM staff ORDER BY department, salary DESC, name;
