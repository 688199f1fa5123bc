CREATE TABLE numbers(a, b);
.separator " "
.import input.txt numbers
.output output.txt
SELECT a + b FROM numbers;
