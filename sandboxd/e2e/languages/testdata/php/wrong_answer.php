<?php
fscanf(STDIN, "%d %d", $a, $b);
echo $undefined, $a * $b, "\n";
