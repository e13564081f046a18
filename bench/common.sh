# shellcheck shell=bash disable=SC2154
# What the benchmarks of recording share: their refprof, their scratch folder and checks of options.
# Source this after scripts/lib/setup.sh or bench/workloads.sh.

export LC_ALL=C
shopt -s inherit_errexit
source "$root/bench/rounds.sh"

refprof=

# use_refprof PATH: for the option --refprof.
use_refprof() {
  [[ -f $1 && -x $1 ]] || die "$1 is not an executable file"
  refprof=$(realpath -- "$1")
}

# need_refprof [TARGET...]: builds refprof and the targets, unless --refprof gave one.
# shellcheck disable=SC2120
need_refprof() {
  [[ -z $refprof ]] || return 0
  install_packages "${build_packages[@]}"
  configure "$build_dir"
  build refprof "$@"
  refprof=$build_dir/refprof
}

# Goes to a new folder, which is removed at the exit.
enter_scratch() {
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  cd "$scratch" || exit
}

# check_count OPTION VALUE
check_count() { [[ $2 =~ ^[1-9][0-9]*$ ]] || die "$1 needs a positive number, not $2"; }

# check_among KIND KNOWN NAME...: KNOWN is a list with spaces.
check_among() {
  local name
  for name in "${@:3}"; do
    [[ " $2 " == *" $name "* ]] || die "no $1 $name; there are $2"
  done
}

# figure PROFILE FILTER: prints what the jq filter makes of the profile's report.
figure() { "$refprof" report "$1" --top 1 --format json | jq -r "$2"; }

# overlap PROFILE PROFILE: prints their exact overlap in percent.
overlap() { "$refprof" compare "$1" "$2" --top 1 --format json | jq .overlap.exact; }

microseconds() { echo "${EPOCHREALTIME/./}"; }
