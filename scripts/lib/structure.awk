# Checks how the code is arranged, and prints a line for each fault.
# usage, in the repository: awk -f structure.awk LINKS FILE...
# LINKS is what cmake/Lint.cmake writes.

function fault(message) {
  print FILENAME ":" FNR ": error: " message
  failed = 1
}

function folder_of(path) {
  sub(/\/[^\/]*$/, "", path)
  return path
}

function exists(path, line, status) {
  status = getline line <path
  close(path)
  return status >= 0
}

# The file that an #include names, or "" if it is generated or a library's.
function resolve(name, roots, count, at) {
  count = split(folder_of(FILENAME) " src runtime include tests", roots)
  for (at = 1; at <= count; ++at) {
    if (exists(roots[at] "/" name)) return roots[at] "/" name
  }
  return ""
}

# Notes that `start` may use all that `folder` links, directly or through others.
function follow_links(start, folder, linked, count, at) {
  count = split(links[folder], linked)
  for (at = 1; at <= count; ++at) {
    if ((start, linked[at]) in may_use) continue
    may_use[start, linked[at]] = 1
    follow_links(start, linked[at])
  }
}

function check_include(name, from, to) {
  if (name ~ /(^|\/)\.\.\//) return fault("name the header from its root, without `..`")
  from = folder_of(FILENAME)
  to = folder_of(resolve(name))
  if (to == "" || to == from) return
  if (from ~ /^runtime\//) {
    if (from == "runtime/abi") {
      fault("runtime/abi includes only itself")
    } else if (to != "runtime/abi" && to !~ /^include\// && index(to, from "/") != 1) {
      fault(from " may include only runtime/abi, include/ and its own subfolders, not " to)
    }
  } else if (from ~ /^include\//) {
    fault("a public header may include only public headers")
  } else if (to ~ /^runtime\// && to != "runtime/abi" && to != "runtime/pools/core") {
    fault("src may include from runtime only abi and pools/core, not " to)
  } else if (to !~ /^include\// && !((from, to) in may_use)) {
    fault(from " does not link " to "; see src/CMakeLists.txt")
  }
}

# Lackey's and callgrind's formats are Valgrind's own.
function may_name_valgrind() {
  return FILENAME ~ /^src\/input\/record\/|\/(lackey|callgrind)\.cpp$/ || /\.SH SEE ALSO/
}

BEGIN {
  while ((getline <ARGV[1]) > 0) links[$1] = links[$1] " " $2
  ARGV[1] = ""
  for (folder in links) folders[folder] = 1
  for (folder in folders) {
    follow_links(folder, folder)
    if (!((folder, folder) in may_use)) continue
    print "src/CMakeLists.txt: error: " folder " is in a cycle of folders"
    failed = 1
  }
}

# A licence's line may come first.
FNR == 1 { wants_comment = 1 }
wants_comment && !/SPDX-License-Identifier|^$/ {
  if (!/^(\/\/|\/\*|<!--)/) fault("open the file with a comment that says its job")
  wants_comment = 0
}

FILENAME ~ /^(src|runtime|include)\// && /^# *include "/ {
  split($0, parts, "\"")
  check_include(parts[2])
}

FILENAME ~ /^src\// && tolower($0) ~ /valgrind/ && !may_name_valgrind() {
  fault("only src/input/record may know of Valgrind")
}

END { exit failed }
