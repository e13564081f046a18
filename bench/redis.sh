# shellcheck shell=bash
# Private Redis servers on loopback, and load for them. Each has a name, and a folder of that name.

declare -A pid_of port_of

# start_server NAME: a port that is taken ends the server, so that another one is tried.
start_server() {
  local binary attempt
  # Redis is one binary, which acts by the name that it is given.
  binary=$(command -v redis-server || command -v redis-check-rdb) || die "Redis is not installed"
  mkdir "$1"
  ln -s "$binary" "$1/redis-server"
  for ((attempt = 0; attempt < 10; ++attempt)); do
    port_of[$1]=$((20000 + RANDOM % 10000))
    : >"$1/log"
    setpriv --pdeathsig KILL "$1/redis-server" --bind 127.0.0.1 --port "${port_of[$1]}" \
      --dir "$PWD/$1" --save '' --appendonly no >>"$1/log" 2>&1 &
    pid_of[$1]=$!
    while kill -0 "${pid_of[$1]}" 2>/dev/null; do
      ! grep -q 'Ready to accept connections' "$1/log" || return 0
      sleep 0.05
    done
    unset "pid_of[$1]"
  done
  die "Redis did not start:"$'\n'"$(tail -n 5 "$1/log")"
}

stop_servers() {
  local pid
  for pid in "${pid_of[@]}"; do
    kill -KILL "$pid" || true
    wait "$pid" || true
  done 2>/dev/null
}

# ask NAME COMMAND...
ask() { timeout 30 redis-cli -h 127.0.0.1 -p "${port_of[$1]}" "${@:2}"; }

# benchmark NAME OPTION...: fails if a request does.
benchmark() {
  timeout 60 redis-benchmark -h 127.0.0.1 -p "${port_of[$1]}" -c 10 -r 1000 --csv "${@:2}"
}

# load_batch NAME: notes in NAME/increments how many it asked for.
load_batch() {
  local increments=10000
  benchmark "$1" -n "$increments" incr 'count:__rand_int__' &&
    echo "$increments" >>"$1/increments" &&
    benchmark "$1" -n 2000 -t set,get,lpush,lpop,sadd,hset,zadd
}

# start_load NAME: keeps the server busy until stop_load, or for an hour.
start_load() {
  rm -f "$1/stop"
  (
    deadline=$((SECONDS + 3600))
    while [[ ! -e $1/stop ]] && ((SECONDS < deadline)); do load_batch "$1" || exit; done
  ) >/dev/null 2>>"$1/load-errors" &
  load_pid=$!
}

# stop_load NAME: fails if a request did.
stop_load() {
  touch "$1/stop"
  wait "$load_pid" && ! ask "$1" info errorstats | grep '^errorstat_' >>"$1/load-errors"
}

# counts_add_up NAME: whether the server holds each increment exactly once.
counts_add_up() {
  local sum="local sum = 0
    for _, key in ipairs(redis.call('keys', 'count:*')) do sum = sum + redis.call('get', key) end
    return sum"
  [[ $(ask "$1" eval "$sum" 0) == "$(awk '{ sum += $1 } END { print sum }' "$1/increments")" ]]
}

# throughput NAME: prints requests a second. Pipelining makes the server the limit, not the client.
throughput() { benchmark "$1" -n 300000 -P 50 -t set | awk -F '"' 'END { print $4 }'; }
