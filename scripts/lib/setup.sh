# shellcheck shell=bash
# What the scripts share. The build folder is $REFPROF_BUILD_DIR, or else build/ in the repository.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
build_dir=$(realpath -m "${REFPROF_BUILD_DIR:-$root/build}")
jobs=${REFPROF_JOBS:-$(nproc)}

source "$root/scripts/lib/packages.sh"

say() { printf '== %s\n' "$*" >&2; }

die() {
  printf '%s: %s\n' "$0" "$*" >&2
  exit 2
}

# Prints the names of the installed packages, and those that they provide.
installed_packages() {
  dpkg-query -W -f '${db:Status-Abbrev},${Package},${Provides}\n' | sed -n 's/^.i.,//p' | tr -s ', ' '\n'
}

# install_packages PACKAGE...: installs those that are missing. Without apt, it only lists them all.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    say "This system has no apt, so nothing is installed. It needs its own packages for these of Debian:"
    printf '%s\n' "${@%%|*}" | sort -u | fmt -w 100 | sed 's/^/   /' >&2
    return
  fi
  local package installed missing=()
  installed=$(installed_packages)
  for package; do grep -qxF "${package//|/$'\n'}" <<<"$installed" || missing+=("$package"); done
  ((${#missing[@]} > 0)) || return 0

  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -y -o DPkg::Lock::Timeout=120)
  local list
  list=$(IFS=, && echo "${missing[*]}")
  if ((EUID != 0)); then
    command -v sudo >/dev/null ||
      die "packages are missing and there is no sudo. As root, run:"$'\n'"  apt-get update &&" \
        "apt-get satisfy --no-install-recommends '$list'"
    apt=(sudo "${apt[@]}")
  fi
  say "Installing missing packages: ${missing[*]}"
  # One broken source fails the update, though the packages may come from another.
  "${apt[@]}" update </dev/null >&2 || say "Going on with the package lists as they are"
  "${apt[@]}" satisfy --no-install-recommends "$list" </dev/null >&2 ||
    die "could not install: ${missing[*]}"
}

# need_programs PROGRAM...: stops with the names of all that are not in PATH.
need_programs() {
  local program missing=()
  for program; do command -v "$program" >/dev/null || missing+=("$program"); done
  ((${#missing[@]} == 0)) || die "install these programs first: ${missing[*]}"
}

# configure FOLDER [CMAKE_OPTION...]: a folder that exists keeps its generator and other options.
configure() {
  local tools=(cmake pkg-config "${CXX:-c++}")
  [[ -v CMAKE_GENERATOR ]] || tools+=(ninja)
  need_programs "${tools[@]%% *}"
  CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja} cmake -S "$root" -B "$@" >/dev/null
}

# build [TARGET...]: everything, if no target is named.
build() {
  say "Building ${*:-everything} in $build_dir"
  cmake --build "$build_dir" --parallel "$jobs" --target "${@:-all}" >&2
}
