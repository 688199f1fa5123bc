.once /dev/stdout
SELECT line FROM input;
.once /dev/stdout
SELECT line FROM input;
