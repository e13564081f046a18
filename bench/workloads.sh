# shellcheck shell=bash disable=SC2034
# The programs that the benchmarks run. Source this in place of scripts/lib/setup.sh.

source "$(dirname "${BASH_SOURCE[0]}")/../scripts/lib/setup.sh"

# Stand-ins for the paper's programs, with three short inputs each.
stand_ins=(nextpnr hoichess tachyon perl spheres abc)
declare -A short_inputs=(
  [nextpnr]="lfsr accum random"
  [hoichess]="opening middle ending"
  [tachyon]="balls chair terrain"
  [perl]="perfect scrabble diffmail"
  [spheres]="2 4 7"
  [abc]="mul4 sqrt9 random"
)

# These differ in kind: an interpreter that allocates heavily, a database, a compressor, a game-tree
# search, a ray tracer, graph rewriting in C, and place-and-route in C++. Their inputs are:
#   long   100 million references or more outside the stack (nextpnr mostly sets up its chip)
#   large  more data, for a native run of 2 to 3 seconds
#   huge   more data again, for about 20 seconds
long_runners=(perl sqlite3 xz hoichess tachyon abc nextpnr)

# These also take the input `xN`, which makes about N times the references of `x1`.
scalable=(perl sqlite3 xz tachyon abc)

# The numbers that `select_sized` takes.
declare -A workload_sizes=(
  [perl/large]="22000 4400" [perl/huge]="140000 28000"
  [sqlite3/large]=20 [sqlite3/huge]=110
  [xz/large]=18000 [xz/huge]=105000
  [hoichess/large]="7 12" [hoichess/huge]="8 20"
  [tachyon/large]="20000 780" [tachyon/huge]="200000 1300"
  [abc/large]=56 [abc/huge]=130
  [nextpnr/large]=19 [nextpnr/huge]=74
)

# Otherwise the interpreters hash differently in every run.
export PERL_HASH_SEED=0 PERL_PERTURB_KEYS=0 PYTHONHASHSEED=0

bench_inputs=$root/bench/inputs
nextpnr=(nextpnr-ice40 -q --placer sa --seed 1 --threads 1)
# Debian 13 has ABC under another name.
abc_program() { command -v berkeley-abc || command -v yosys-abc; }
tachyon_options=(-numthreads 1 -format PPM -o out.ppm)

# check_workload PROGRAM INPUT
check_workload() {
  local known=${short_inputs[$1]:-}
  [[ " ${long_runners[*]} " != *" $1 "* ]] || known+=" long large huge"
  [[ " ${scalable[*]} " != *" $1 "* || ! $2 =~ ^x[1-9][0-9]*$ ]] || known=$2
  [[ " $known " == *" $2 "* ]] || die "no program $1 with the input $2"
}

# select_sized PROGRAM NUMBER...: selects a workload whose data is made to measure.
select_sized() {
  case $1 in
    perl) # documents, and how many of them are in the index at a time
      workload_command=(perl "$bench_inputs/index.pl" "$2" "$3") ;;
    sqlite3) # times the rows
      workload_command=(sqlite3 -batch -init /dev/null -cmd ".parameter set @scale $2" :memory:)
      workload_stdin=$bench_inputs/sales.sql ;;
    xz) # orders
      workload_command=(xz -6 --threads=1 --stdout) workload_stdin=$PWD/orders.xml
      awk -v format=xml -v orders="$2" -v seed=1 -f "$bench_inputs/orders.awk" >orders.xml ;;
    hoichess) # the depth of search, and the moves that it plays against itself
      workload_command=(/usr/games/hoichess --norc) workload_stdin=$PWD/game.txt
      awk -v depth="$2" -v moves="$3" '/^hash size/ { $3 = "32M" } $1 == "sd" { $2 = depth }
        { print } END { while (--moves) print "go" }' "$bench_inputs/search.txt" >game.txt ;;
    tachyon) # spheres, and the side of the picture
      workload_command=(tachyon-nox scene.dat -res "$3" "$3" "${tachyon_options[@]}")
      awk -v spheres="$2" -f "$bench_inputs/scene.awk" >scene.dat ;;
    abc) # the bits of a multiplier
      workload_command=("$(abc_program)" -s -q
        "gen -m -N $2 product.blif; read product.blif; strash; dc2; dc2; if -K 6") ;;
    nextpnr) # the stages of a pipeline
      workload_command=("${nextpnr[@]}" --up5k --package sg48 --json circuit.json)
      awk -v stages="$2" -f "$bench_inputs/circuit.awk" >circuit.json ;;
  esac
}

# scaled_side SIDE TIMES: the side of a square with so many times the area.
scaled_side() { awk -v side="$1" -v times="$2" 'BEGIN { printf "%.0f", side * sqrt(times) }'; }

# select_workload PROGRAM INPUT: sets the array workload_command, and workload_stdin to a file.
# Both this and the command may write to the current folder. `spheres` needs `build examples` first.
select_workload() {
  check_workload "$1" "$2"
  local examples=$root/examples times=1 numbers side
  [[ $2 != x* ]] || times=${2#x}
  workload_stdin=/dev/null
  case $1/$2 in
    */large | */huge)
      read -ra numbers <<<"${workload_sizes[$1/$2]}"
      select_sized "$1" "${numbers[@]}" ;;
    abc/long | abc/x*) select_sized abc "$(scaled_side 16 "$times")" ;;
    abc/*)
      # abc reads a file name up to the first space unless it is quoted.
      workload_command=("$(abc_program)" -s -q
        "read_pla \"$examples/logic/$2.pla\"; strash; dc2; dc2; dc2; collapse; sop") ;;
    hoichess/long)
      workload_command=(/usr/games/hoichess --norc) workload_stdin=$bench_inputs/search.txt ;;
    hoichess/*)
      workload_command=(/usr/games/hoichess --norc) workload_stdin=$examples/chess/$2.txt ;;
    nextpnr/long)
      workload_command=("${nextpnr[@]}" --up5k --package sg48 --json "$examples/pnr/lfsr.json") ;;
    nextpnr/*)
      workload_command=("${nextpnr[@]}" --lp384 --package qn32 --json "$examples/pnr/$2.json") ;;
    perl/long | perl/x*) select_sized perl $((2000 * times)) 400 ;;
    perl/*) workload_command=(perl "$examples/perl/$2.pl") ;;
    spheres/*) workload_command=("$build_dir/examples/spheres" "$2" 8000 "$2") ;;
    sqlite3/long | sqlite3/x*) select_sized sqlite3 "$times" ;;
    tachyon/long | tachyon/x*)
      side=$(scaled_side 600 "$times")
      workload_command=(tachyon-nox "$examples/ray/balls.dat" -res "$side" "$side"
        "${tachyon_options[@]}") ;;
    tachyon/*) workload_command=(tachyon-nox "$examples/ray/$2.dat" "${tachyon_options[@]}") ;;
    xz/long) workload_command=(xz -6 --threads=1 --stdout) workload_stdin=/bin/tar ;;
    xz/x*) select_sized xz $((1500 * times)) ;;
  esac
}
