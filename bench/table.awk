# Prints a Markdown table from lines with tabs between their fields:
#   run ROW VARIANT SECONDS PEAK_KIB     one for each variant in each round
#   cell ROW KEY TEXT
# `column_list` has TITLE=WHAT for each column after the first, with semicolons between. WHAT is:
#   ratio:A:B    the geometric mean of the rounds' ratios of A's time to B's, with its 95% interval
#   seconds:A    the median time
#   peak:A       the highest peak memory, in MiB
#   memory:A:B   the ratio of two such peaks
#   number:KEY, text:KEY
# With `has_means`, a last row has the geometric mean of each column of ratios.

!($2 in is_row) { is_row[$2]; rows[++row_count] = $2 }

$1 == "run" {
  seconds[$2, $3, ++round_count[$2, $3]] = $4 + 0
  if ($5 / 1024 > peak[$2, $3]) peak[$2, $3] = $5 / 1024
}

$1 == "cell" { cells[$2, $3] = $4 }

# The 97.5% quantile of Student's t: from a table, or else a series that is within 0.1%.
function student(freedom,    first) {
  split("12.706 4.303 3.182 2.776", first, " ")
  if (freedom <= 4) return first[freedom]
  return 1.95996 + (2.37227 + (2.82250 + 2.55585 / freedom) / freedom) / freedom
}

function shown(value) { return sprintf(value < 9.995 ? "%.2f" : value < 99.95 ? "%.1f" : "%.0f", value) }

function with_interval(logs, count,    i, mean, squares, margin) {
  for (i = 1; i <= count; ++i) mean += logs[i] / count
  if (count < 2) return shown(exp(mean))
  for (i = 1; i <= count; ++i) squares += (logs[i] - mean) ^ 2
  margin = student(count - 1) * sqrt(squares / (count - 1) / count)
  return shown(exp(mean)) " (" shown(exp(mean - margin)) "–" shown(exp(mean + margin)) ")"
}

# Over the rows from `first` to `last`. Each round gives the mean of their logarithms.
function ratio(first, last, over, under,    count, logs, round, r) {
  count = round_count[rows[first], over]
  for (round = 1; round <= count; ++round) for (r = first; r <= last; ++r)
    logs[round] += log(seconds[rows[r], over, round] / seconds[rows[r], under, round]) / (last - first + 1)
  return with_interval(logs, count)
}

function memory(first, last, over, under,    sum, r) {
  for (r = first; r <= last; ++r) sum += log(peak[rows[r], over] / peak[rows[r], under])
  return shown(exp(sum / (last - first + 1)))
}

function median_seconds(row, variant,    count, sorted, i, j, value) {
  count = round_count[row, variant]
  for (i = 1; i <= count; ++i) {
    value = seconds[row, variant, i]
    for (j = i; j > 1 && sorted[j - 1] > value; --j) sorted[j] = sorted[j - 1]
    sorted[j] = value
  }
  return (sorted[int((count + 1) / 2)] + sorted[int(count / 2) + 1]) / 2
}

function cell(what, first, last, is_mean,    parts) {
  split(what, parts, ":")
  if (parts[1] == "ratio") return ratio(first, last, parts[2], parts[3])
  if (parts[1] == "memory") return memory(first, last, parts[2], parts[3])
  if (is_mean) return ""
  if (parts[1] == "seconds") return shown(median_seconds(rows[first], parts[2])) " s"
  if (parts[1] == "peak") return sprintf("%.0f", peak[rows[first], parts[2]])
  return cells[rows[first], parts[2]]
}

function print_row(name, first, last, is_mean,    c) {
  printf "| %s |", name
  for (c = 1; c <= column_count; ++c) printf " %s |", cell(whats[c], first, last, is_mean)
  print ""
}

END {
  column_count = split(column_list, whats, ";")
  printf "| Program |"
  rule = "|---|"
  for (c = 1; c <= column_count; ++c) {
    printf " %s |", substr(whats[c], 1, index(whats[c], "=") - 1)
    sub(/^[^=]*=/, "", whats[c])
    rule = rule (whats[c] ~ /^text:/ ? "---|" : "--:|")
  }
  print "\n" rule
  for (r = 1; r <= row_count; ++r) print_row(rows[r], r, r)
  if (has_means && row_count > 1) print_row("**Geometric mean**", 1, row_count, 1)
}
