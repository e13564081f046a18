# Prints a Markdown table of speed-ups over the first of `variant_names`, from the lines
#   plan PROGRAM WHAT IT HAS...
#   run PROGRAM VARIANT SECONDS PEAK_KIB      one for each variant in each round
#   differs PROGRAM VARIANT
# A speed-up is the median of the rounds' ratios. The means leave out `left_out`. Exits with 1 if any
# run differed. With `control_of`, it only exits with 0 if that program's control is within 3%.

$1 == "plan" {
  programs[++program_count] = $2
  contents[$2] = substr($0, length($1 $2) + 3)
}

$1 == "run" {
  run = ++run_count[$2, $3]
  seconds[$2, $3, run] = $4
  peak[$2, $3, run] = $5
}

$1 == "differs" && !seen[$2, $3]++ {
  differing[$2] = differing[$2] " " $3
  any_differs = 1
}

# Of values[program, over, round] / values[program, under, round], or of the first alone.
function median(values, program, over, under,    count, sorted, value, i, j) {
  count = run_count[program, over]
  for (i = 1; i <= count; ++i) {
    value = values[program, over, i] / (under != "" ? values[program, under, i] : 1)
    for (j = i; j > 1 && sorted[j - 1] > value; --j) sorted[j] = sorted[j - 1]
    sorted[j] = value
  }
  return (sorted[int((count + 1) / 2)] + sorted[int(count / 2) + 1]) / 2
}

function print_ratio(column, ratio, counts) {
  printf " %.2f |", ratio
  if (counts) log_sum[column] += log(ratio)
}

function print_header(    v) {
  printf "| Program | %s | Rounds |", base
  for (v = 2; v <= variant_count; ++v) printf " %s |", variants[v]
  printf " Memory | The plan has |\n|---|"
  for (v = 1; v <= variant_count + 2; ++v) printf "--:|"
  print "---|"
}

function print_program(program,    counts, v) {
  counts = !index(" " left_out " ", " " program " ")
  counted += counts
  printf "| %s | %.2f s, %.0f MiB | %d |", program, median(seconds, program, base),
    median(peak, program, base) / 1024, run_count[program, base]
  for (v = 2; v <= variant_count; ++v) print_ratio(v, median(seconds, program, base, variants[v]), counts)
  print_ratio(v, median(peak, program, variants[3], base), counts)
  printf " %s%s |\n", contents[program], (program in differing ? "; **differs:**" differing[program] : "")
}

function print_means(    column) {
  printf "| Geometric mean of %d | | |", counted
  for (column = 2; column <= variant_count + 1; ++column) printf " %.2f |", exp(log_sum[column] / counted)
  print " |"
}

END {
  variant_count = split(variant_names, variants)
  base = variants[1]
  if (control_of != "") exit (median(seconds, control_of, base, variants[2]) - 1) ^ 2 > 0.03 ^ 2
  print_header()
  for (p = 1; p <= program_count; ++p) print_program(programs[p])
  if (counted) print_means()
  exit any_differs
}
