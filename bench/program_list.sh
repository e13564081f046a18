# shellcheck shell=bash disable=SC2016,SC2154
# The programs of bench/programs, which defines `add`. Each prints the same in every run, and takes
# a few tenths of a second at most. $made holds what bench/subjects/Makefile makes.

subjects=$root/bench/subjects
inputs=$root/bench/inputs
orders=$made/orders.tsv

# Interpreters and JITs.
add python python3 -c 'import collections, json, re
words = collections.Counter(re.sub("1+", "x", str(i * i % 9973)) for i in range(60000))
print(json.dumps(words.most_common(20)))'
add python-threads python3 -c 'import concurrent.futures, zlib
def work(n): return zlib.crc32(zlib.compress(str([i * n for i in range(40000)]).encode()))
print(list(concurrent.futures.ThreadPoolExecutor(4).map(work, range(8))))'
python_children='import multiprocessing, subprocess
print([subprocess.check_output(["expr", str(i), "*", "7"]) for i in range(1, 5)])
with multiprocessing.Pool(2) as pool: print(pool.map(sum, [range(n * 500000) for n in range(4)]))'
add python-children python3 -c "$python_children"
follows=1 add python-followed python3 -c "$python_children"
add python-signals python3 -c 'import signal
ticks = []
signal.signal(signal.SIGALRM, lambda *_: ticks.append(1))
signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
print(sum(i * i for i in range(1500000)), len(ticks) > 0)
signal.setitimer(signal.ITIMER_REAL, 0)
try: signal.raise_signal(signal.SIGINT)
except KeyboardInterrupt: print("interrupted")'
add node node "$subjects/optimised.js"
add node-workers node "$subjects/optimised.js" workers
add java java -XX:-UsePerfData -Xmx32m -XX:+UseG1GC -cp "$made" Managed
add java-serial java -XX:-UsePerfData -Xmx32m -XX:+UseSerialGC -XX:-TieredCompilation \
  -cp "$made" Managed
add luajit luajit "$inputs/orders.lua" "$made/few.tsv"
add lua lua5.4 -e 'local next = coroutine.wrap(function()
  for i = 1, 300000 do coroutine.yield(select(2, pcall(error, i % 97))) end end)
local sum = 0 for _ = 1, 300000 do sum = sum + next() end print(sum)'
add guile guile-3.0 --no-auto-compile -c '(display (let loop ((i 0) (sum 0))
  (if (= i 300) sum (loop (+ i 1) (+ sum (apply + (map (lambda (x) (* x i)) (iota 1000))))))))'
add ruby ruby -e 'squares = Enumerator.new { |out| 1.step { |i| out << i * i } }
p Array.new(50000) { squares.next.to_s }.group_by { |text| text[-2..] }.transform_values(&:size)'
add php-jit php -n -d zend_extension=opcache -d opcache.enable_cli=1 -d opcache.jit=tracing \
  -d opcache.jit_buffer_size=8M -d opcache.file_update_protection=0 "$subjects/collatz.php"
add tcc-run tcc -run "$subjects/compiled_in_memory.c"
add perl perl "$inputs/index.pl" 700
add grep-jit grep -cP '^(\d+)\tc\d*(\d)\2\tp\d+\t[1-4]\t\d*9$' "$orders" "$orders" "$orders" \
  "$orders" "$orders" "$orders"

# Compiled languages and their run-time systems.
add go "$made/goroutines"
add rust "$made/panics"
ends=101 add rust-panic "$made/panics" in-main
add fortran "$made/heat"
add openmp "$made/openmp"
add exceptions "$made/exceptions"
add exceptions-static "$made/exceptions-static"
add coroutines "$made/coroutines"
add ucontext "$made/contexts"

# Families of processes.
compile=(make --silent -j2 -f "$subjects/Makefile" contexts spinning)
add make-gcc "${compile[@]}"
follows=1 add make-gcc-followed "${compile[@]}"
pipeline=(bash -c 'for ((i = 0; i < 20000; ++i)); do ((sum += i)); done; echo "$sum"
cut -f 2 "$0" | sort | uniq -c | sort -rn | head -n 20 | tr c C' "$orders")
add pipeline "${pipeline[@]}"
follows=1 add pipeline-followed "${pipeline[@]}"
add children "$made/children"
follows=1 add children-followed "$made/children"
add clone-vm "$made/children" clone
notices=LD_PRELOAD add daemon "$made/daemon"

# Instructions, and code that changes.
needs=avx2 add avx2 "$made/vectors" avx2
needs=avx512f add avx512 "$made/vectors" avx512
add instructions "$made/instructions"
add floating-point "$made/floating_point"
for way in in-place protect remap two-mappings next-instruction; do
  add "jit-$way" "$made/changing_code" "$way"
done
add dlopen "$made/plugin_host" "$made/plugin-3.so" "$made/plugin-5.so"

# Allocators and ways to link.
add malloc "$made/allocations"
for way in static static-pie musl musl-static jemalloc mimalloc tcmalloc; do
  add "$way" "$made/allocations-$way"
done
follows=1 add preloaded env LD_PRELOAD=libjemalloc.so.2 "$made/allocations"
add glib-slices "$made/glib_slices"
add busybox busybox awk '{ sum[$2] += $5 } END { print sum["c1"], sum["c2"] }' "$orders"

# Threads, signals and system calls.
add threads "$made/threads"
add spinning "$made/spinning"
falls_to=valgrind add rseq "$made/restartable"
add io-uring "$made/uring"
notices="the copy's addresses" add timers "$made/timers"
for way in block ignore reset handle wait descriptor; do
  add "signals-$way" "$made/every_signal" "$way"
done
for way in retry jump skip overflow; do add "fault-$way" "$made/faults" "$way"; done
for way in waits writes; do add "blocking-$way" "$made/blocking_calls" "$way"; done

# Endings.
ends=139 add end-fault "$made/endings" fault
ends=134 add end-abort "$made/endings" abort
ends=143 add end-terminate "$made/endings" terminate
ends=42 add end-status "$made/endings" status
ends=9 add end-thread-exits "$made/endings" thread-exits
add end-main-leaves "$made/endings" main-leaves
ends=42 add end-exec "$made/endings" exec
ends=42 follows=1 add end-exec-followed "$made/endings" exec

# Ordinary tools.
add sort sort --parallel=2 -k 3,3 -k 5,5n "$orders" "$made/few.tsv"
add sed sed -E 's/c([0-9]+)/<\1>/' "$orders"
add gawk gawk -v format=json -v orders=8000 -v seed=1 -f "$inputs/orders.awk"
reads=$made/orders.tsv add numfmt numfmt --field=5 --from-unit=9007199254740993 --to=iec
add factor factor 1000000000000037000000000000091 18446744073709551557 147573952589676412927 \
  99999999999930000000000003 1000000000100000000002379
add jq jq --slurp -f "$inputs/orders.jq" "$made/orders.json"
add xmllint xmllint --xpath 'sum(//item[quantity > 2]/cents)' "$made/orders.xml"
reads=$inputs/sales.sql add sqlite3 sqlite3 -batch -init /dev/null :memory:
reads=$orders add gzip gzip -4
reads=$orders add bzip2 bzip2
reads=$orders add xz-threads xz -1 --threads=2 --block-size=500k
reads=$orders.xz add unxz xz --decompress
reads=$orders add zstd-threads zstd -9 -T2
reads=$orders add brotli brotli --quality=6
reads=$orders add openssl openssl enc -aes-256-cbc -pbkdf2 -iter 200000 -nosalt -k example
ends=1 add git-diff git diff --no-index --stat --patience "$made/orders.xml" "$orders"
add objdump objdump --disassemble /bin/gzip
add clang clang -O2 -S -o - "$subjects/faults.c"
ends=20 add minisat minisat -verb=0 "$made/pigeons.cnf"
