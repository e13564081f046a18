# Prints a table for each row of bench/record, with its targets, from the lines
#   time GROUP PROGRAM TOOL WALL_MICROSECONDS USER SYSTEM PEAK_KIB
#   figure GROUP PROGRAM NAME VALUE
# A value that was not measured is "", and so is all that is computed from it.

!(($2, $3) in is_member) { is_member[$2, $3]; member[$2, ++member_count[$2]] = $3 }

$1 == "time" {
  run = ++run_count[$2, $3, $4]
  walls[$2, $3, $4, run] = $5 / 1e6
  cpus[$2, $3, $4, run] = $6 + $7
  if ($8 / 1024 > peaks[$2, $3, $4]) peaks[$2, $3, $4] = $8 / 1024
}

$1 == "figure" { figures[$2, $3, $4] = $5 }

# These are about the current group and program.
function median(seconds, tool,    count, sorted, i, j, value) {
  count = run_count[group, program, tool]
  for (i = 1; i <= count; ++i) {
    value = seconds[group, program, tool, i]
    for (j = i; j > 1 && sorted[j - 1] > value; --j) sorted[j] = sorted[j - 1]
    sorted[j] = value
  }
  return count ? (sorted[int((count + 1) / 2)] + sorted[int(count / 2) + 1]) / 2 : ""
}
function wall(tool) { return median(walls, tool) }
function peak(tool) { return peaks[group, program, tool] }
function figure(name) { return figures[group, program, name] }

function ratio(a, b) { return a == "" || b == "" || b == 0 ? "" : a / b }

# Adds a cell to the current program's line.
function cell(title, format, value) {
  titles[++column] = title
  cells[line, column] = value == "" ? "-" : sprintf(format, value)
}

# The same, in a column that ends with its geometric mean.
function mean_cell(title, value) {
  cell(title, "%.2f", value)
  if (value == "" || value <= 0) return
  log_sums[title] += log(value)
  ++log_counts[title]
}

function mean(title) {
  return line && log_counts[title] == line ? exp(log_sums[title] / line) : ""
}

# Notes how the current program does on a target that each must meet.
function judge(target, value, is_met) {
  if (value == "") unmeasured[target] = unmeasured[target] " " program
  else if (!is_met) missed[target] = missed[target] " " program
  ++judged[target]
}

function print_each(target, text) {
  printf "%s: ", text
  if (target in missed) printf "MISSED by%s", missed[target]
  else if (target in unmeasured) printf "not measured for%s", unmeasured[target]
  else printf "%s", (target in judged) ? "met" : "applies to none"
  print ""
}

function print_mean(title, limit,    value) {
  value = mean(title)
  printf "%s, at most %s in the mean: %s\n", title, limit,
    value == "" ? "not measured" : value <= limit ? "met" : "MISSED"
}

function native_cells(tool) {
  cell("native s", "%.2f", wall("native"))
  mean_cell("again/native", ratio(wall("again"), wall("native")))
  cell(tool " s", "%.2f", wall(tool))
  mean_cell(tool "/native", ratio(wall(tool), wall("native")))
}

function sample_cells() {
  native_cells("sample")
  cell("bursts", "%.1f", figure("bursts"))
  cell("exact overlap", "%.1f%%", figure("overlap"))
  if (figure("bursts") == "" || figure("bursts") >= 30) {
    judge("overlap", figure("overlap"), figure("overlap") >= 85)
  }
}

function whole_cells(    names, count, i, share) {
  cell("references", "%.0fM", ratio(figure("references"), 1e6))
  native_cells("whole")
  count = split(peers, names)
  for (i = 1; i <= count; ++i) {
    share = ratio(wall("whole"), wall(names[i]))
    cell(names[i] " s", "%.2f", wall(names[i]))
    mean_cell("whole/" names[i], share)
    # refprof analyses beside the program, so wall time alone would hide its use of a second core.
    mean_cell("CPU/" names[i], ratio(median(cpus, "whole"), median(cpus, names[i])))
  }
  share = ratio(wall("whole"), wall("dhat"))
  judge("dhat", share, share < 1)
}

function advise_cells(    allowed, share) {
  native_cells("advise")
  allowed = wall("native") == "" ? "" : 1.5 * wall("native") + 10
  share = ratio(wall("advise"), allowed)
  cell("allowed s", "%.2f", allowed)
  mean_cell("advise/allowed", share)
  cell("peak MiB", "%.0f", peak("advise"))
  judge("peak", peak("advise"), peak("advise") <= 1024)
}

# The references do not grow by exactly ten, so the last column is in proportion to them.
function scaling_cells(    more, longer, tenfold) {
  more = ratio(figure("tenfold"), figure("once"))
  longer = ratio(wall("tenfold"), wall("once"))
  tenfold = ratio(longer, ratio(more, 10))
  cell("references", "%.0fM", ratio(figure("tenfold"), 1e6))
  cell("times as many", "%.1f", more)
  cell("seconds", "%.1f", wall("tenfold"))
  cell("times as long", "%.1f", longer)
  cell("peak MiB", "%.0f", peak("tenfold"))
  mean_cell("for ten times", tenfold)
  judge("scaling", tenfold, tenfold <= 11)
}

function print_line(name, at,    c) {
  printf "%-14s", name
  for (c = 1; c <= column; ++c) printf "  %" length(titles[c]) "s", cells[at, c]
  print ""
}

function print_table(    c, at) {
  for (c = 1; c <= column; ++c) {
    cells["head", c] = titles[c]
    cells["foot", c] = mean(titles[c]) == "" ? "" : sprintf("%.2f", mean(titles[c]))
  }
  print_line("program", "head")
  for (at = 1; at <= line; ++at) print_line(member[group, at], at)
  print_line("geometric mean", "foot")
}

function print_row(row) {
  group = row == "scaling" ? row : row == "advise-huge" ? "huge" : input
  delete log_sums; delete log_counts; delete judged; delete missed; delete unmeasured
  for (line = column = 0; line < member_count[group];) {
    program = member[group, ++line]
    column = 0
    if (row == "sample") sample_cells()
    else if (row == "alone") native_cells("alone")
    else if (row == "whole") whole_cells()
    else if (row == "scaling") scaling_cells()
    else advise_cells()
  }
  printf "\n%s%s\n", row, row == "scaling" ? "" : ", with the input " group
  print_table()
  if (row == "sample") {
    print_mean("sample/native", 1.5)
    print_each("overlap", "exact overlap, at least 85% for each with 30 bursts or more")
  } else if (row == "alone") {
    print_mean("alone/native", 4)
  } else if (row == "whole") {
    print_mean("whole/cachegrind", 0.35)
    print_each("dhat", "whole/dhat, under 1 for each")
  } else if (row == "scaling") {
    print_each("scaling", "ten times the references, at most 11 times as long for each")
  } else {
    print_mean("advise/allowed", 1)
    print_each("peak", "peak, at most 1 GiB for each")
  }
}

END {
  row_count = split(rows, row_names)
  for (r = 1; r <= row_count; ++r) print_row(row_names[r])
}
