# shellcheck shell=bash disable=SC2034
# The Debian packages that the scripts install. In `A|B`, Debian 12 has A and Debian 13 has B.

allocator_packages=(libjemalloc2 'libmimalloc2.0|libmimalloc3' libtcmalloc-minimal4)

build_packages=(
  g++ cmake graphviz ninja-build pkgconf valgrind
  libabsl-dev libcli11-dev libcsv-dev libdw-dev libelf-dev libfmt-dev libiberty-dev
  libarchive-dev liblz4-dev liblzma-dev libprotozero-dev libsodium-dev libzydis-dev
  libjs-chart.js libtomlplusplus-dev libxxhash-dev libzstd-dev nlohmann-json3-dev zlib1g-dev
)

deb_packages=(dpkg-dev file)

# The programs that the tests and benchmarks profile.
workload_packages=(
  'berkeley-abc|yosys-abc' hoichess libode-dev nextpnr-ice40 perl-base sqlite3 tachyon-bin-nox
  xz-utils
)

# The profilers that refprof is timed beside.
peer_packages=(heaptrack linux-perf valgrind)

tune_benchmark_packages=(
  gawk "${allocator_packages[@]}" libxml2-utils lua5.4 time zstd
  "${workload_packages[@]}"
)

# What bench/programs runs, and builds its subjects with.
program_list_packages=(
  binutils clang default-jdk-headless g++ gfortran golang-go make musl-tools rustc tcc
  libglib2.0-0 "${allocator_packages[@]}"
  gawk guile-3.0 lua5.4 luajit nodejs perl-base php-cli python3 ruby
  brotli busybox-static bzip2 git jq libxml2-utils minisat openssl sqlite3 xz-utils zstd
)

attach_benchmark_packages=(jq redis-tools)

fuzz_packages=(
  clang libclang-rt-dev libgmock-dev libgtest-dev libode-dev librapidcheck-dev
  "${allocator_packages[@]}"
)

# redis-tools has the server's binary too. The package redis-server would start it as a service.
test_packages=(
  libgmock-dev libgtest-dev librapidcheck-dev
  binutils binutils-gold clang dwz gfortran golang-go libc6-dbg libclang-rt-dev lld llvm lz4
  musl-tools rustc
  "${allocator_packages[@]}"
  chromium iproute2 redis-tools slurm-client slurmctld slurmd
  clang-format clang-tidy jq shellcheck
  man-db time zsh "${deb_packages[@]}"
  "${workload_packages[@]}"
)
