SELECT department, name FROM staff GROUP BY department;
