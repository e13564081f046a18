<?php
// Finds the longest Collatz chain, in a loop that is hot enough for PHP's JIT.
$lengths = [1 => 1];
for ($start = 2; $start < 600000; ++$start) {
  for ($n = $start, $steps = 0; $n >= $start; ++$steps) $n = $n % 2 ? 3 * $n + 1 : $n >> 1;
  $lengths[$start] = $steps + $lengths[$n];
}
echo max($lengths), "\n";
