<?php
function depth($n) { return $n ? depth($n - 1) + 1 : 0; }
function numbers($file = STDIN) { return array_map('intval', explode(' ', fgets($file))); }

switch ($argv[1]) {
case 'flood':
    echo str_repeat("1234567\n", numbers()[0]);
    exit(0);
case 'sum':
    for ($n = numbers()[0], $sum = 0; $n > 0; $n--) $sum += (int) fgets(STDIN);
    echo $sum, "\n";
    break;
case 'reopen':
    $line = fgets(fopen('/dev/stdin', 'r'));
    file_put_contents('/dev/stdout', $line);
    file_put_contents('/dev/stdout', $line);
    break;
case 'recurse':
    echo depth(numbers()[0]), "\n";
    break;
case 'churn':
    for ($i = 0, $n = numbers()[0]; $i < $n; $i++) $chain = [$i, $i % 10000 ? $chain : null];
    echo $chain[0] + 1, "\n";
    break;
case 'files':
    file_put_contents('output.txt', array_sum(numbers(fopen('input.txt', 'r'))));
    break;
case 'update':
    echo array_sum(numbers(fopen('input.txt', 'r+'))), "\n";
    break;
case 'caught':
    try { intdiv(1, 0); } catch (Error $e) { error_log($e); }
    echo "5\n";
    break;
case 'garbage':
    // A cell takes 16 bytes.
    [$live, $more] = numbers();
    for ($i = 0; $i < ($live + $more) * 64; $i++) $ring[$i % ($live * 64)] = new SplFixedArray(1020);
    echo "ok\n";
    break;
case 'array':
    echo array_fill(0, numbers()[0] << 16, "ok\n")[0];
    break;
}
