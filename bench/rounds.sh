# shellcheck shell=bash disable=SC2154
# Times the variants of a command in interleaved rounds, and prints tables of their ratios. The
# figures are gathered in the file `measurements`, in the lines that bench/table.awk reads.

# timed COMMAND...: runs it into the files stdout and stderr, with $workload_stdin as its input.
# Prints its wall seconds and its peak resident KiB, and returns its status.
timed() {
  local start=${EPOCHREALTIME/./} status=0
  /usr/bin/time --quiet --format %M --output peak "$@" <"${workload_stdin:-/dev/null}" \
    >stdout 2>stderr || status=$?
  echo "$((${EPOCHREALTIME/./} - start))e-6 $(<peak)"
  return "$status"
}

die_of_run() { die "failed: $*"$'\n'"$(tail -n 5 stderr)"; }

# must_time COMMAND...: the same, but a failure ends the benchmark.
must_time() { timed "$@" || die_of_run "$@"; }

# take_turns ROW ROUNDS FUNCTION VARIANT...: in each round, calls `FUNCTION VARIANT ROUND` for every
# variant, and that prints what `timed` does. The order is shuffled, so that the machine's changing
# speed, and the free pages that the run before leaves, affect all variants alike.
take_turns() {
  local round variant result
  for ((round = 1; round <= $2; ++round)); do
    say "$1, round $round of $2"
    for variant in $(shuf -e "${@:4}"); do
      result=$("$3" "$variant" "$round")
      printf 'run\t%s\t%s\t%s\n' "$1" "$variant" "${result// /$'\t'}" >>measurements
    done
  done
}

# note_cell ROW KEY TEXT: a cell that is not timed.
note_cell() { printf 'cell\t%s\t%s\t%s\n' "$@" >>measurements; }

# print_table COLUMN...: prints and forgets what was gathered. bench/table.awk explains a COLUMN.
print_table() {
  local IFS=';'
  awk -F '\t' -v column_list="$*" -v has_means="${has_means:-1}" -f "$root/bench/table.awk" measurements
  rm measurements
}

# read_programs FILE FUNCTION FIELD...: calls FUNCTION with the fields of each line of a table of
# further programs. The first field is a name. The separator is the first of | , ; or a tab on a line.
# It sets $table_place for messages, and $table_folder.
read_programs() {
  local line number=0 count=0 fields at heading=${*:3}
  [[ -r $1 && ! -d $1 ]] || die "$1: not a readable file"
  table_folder=$(realpath -- "$(dirname -- "$1")")
  while IFS= read -r line || [[ -n $line ]]; do
    table_place=$1:$((++number))
    line=${line#$'\xef\xbb\xbf'} line=${line%$'\r'}
    [[ ! $line =~ ^[[:space:]]*(#|$) ]] || continue
    fields=()
    [[ ! $line =~ [$'|,;\t'] ]] || IFS=${BASH_REMATCH[0]} read -ra fields <<<"$line"
    ((number > 1 || ${#fields[@]} > 0)) || continue # A title.
    for at in "${!fields[@]}"; do read -r "fields[at]" <<<"${fields[at]}"; done
    [[ ${#fields[@]} == $(($# - 2)) && -n ${fields[-1]} ]] ||
      die "$table_place: expected $(printf '%s | ' "${@:3}" | sed 's/ | $//')"
    [[ ${fields[0],,} != "${heading%% *}" ]] || continue
    [[ ${fields[0]} =~ ^[[:alnum:]][[:alnum:]_.+-]*$ ]] ||
      die "$table_place: the name '${fields[0]}' may hold only letters, digits and _.+-"
    "$2" "${fields[@]}"
    ((++count))
  done <"$1"
  ((count > 0)) || die "$1: it lists no program"
}

# program_path PATH: prints where a program in that table is.
program_path() {
  local path=$1
  [[ $path == /* ]] || path=$table_folder/$path
  [[ -f $path && -x $path ]] || die "$table_place: $path is not an executable file"
  echo "$path"
}
