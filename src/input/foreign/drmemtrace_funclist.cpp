// Reads drmemtrace's funclist.log, and tells by their names which functions allocate or free.
#include <optional>

#include "input/foreign/drmemtrace_heap.h"
#include "input/foreign/text_trace.h"

namespace refprof {

namespace {

bool remove_any_prefix(std::string_view& name, std::initializer_list<std::string_view> prefixes) {
  for (const std::string_view prefix : prefixes) {
    if (!name.starts_with(prefix)) continue;
    name.remove_prefix(prefix.size());
    return true;
  }
  return false;
}

/// Whether the name, mangled or not, starts in one of these ways and goes on only with a size, an
/// alignment, nothrow or tcmalloc's hint. Any other parameter makes it a placement form, which gets
/// its memory elsewhere.
bool is_heap_operator(std::string_view name, std::initializer_list<std::string_view> starts) {
  if (!remove_any_prefix(name, starts)) return false;
  while (remove_any_prefix(name, {"m", "St11align_val_t", "RKSt9nothrow_t", "12__hot_cold_t", "[]",
                                  "(void*", "(", ")", ",", " ", "unsigned long", "std::align_val_t",
                                  "std::nothrow_t const&", "__hot_cold_t"})) {
  }
  return name.empty();
}

std::optional<HeapFunction> heap_function_named(std::string_view name) {
  remove_any_prefix(name, {"tc_", "je_", "mi_", "__libc_"});
  if (name == "malloc" || name == "valloc" ||
      is_heap_operator(name, {"_Znwm", "_Znam", "operator new"})) {
    return HeapFunction::allocate;
  }
  if (name == "free" || is_heap_operator(name, {"_ZdlPv", "_ZdaPv", "operator delete"})) {
    return HeapFunction::release;
  }
  if (name == "aligned_alloc" || name == "memalign") return HeapFunction::allocate_aligned;
  if (name == "calloc") return HeapFunction::allocate_array;
  if (name == "realloc") return HeapFunction::reallocate;
  return std::nullopt;
}

/// A line is `id,arguments,address,[noret,]module!function`.
HeapFunctions read_function_list(const std::filesystem::path& path) {
  constexpr size_t kMaxHeapFunctions = 1 << 16;
  File file = File::open(path);
  LineReader lines(file);
  HeapFunctions functions;
  const auto read_all = [&] {
    for (std::string_view line; lines.next(line);) {
      const std::string_view first = LineWords(line).next();
      if (first.empty()) continue;
      const uint64_t id = number_in(first, Radix::decimal, "function's id");
      const std::string_view name = line.substr(line.find('!') + 1);
      // A version may follow the name.
      const auto function = heap_function_named(name.substr(0, name.find('@')));
      if (function) functions[id] = *function;
      check_limit(functions.size(), kMaxHeapFunctions, "it has more than {} heap functions");
    }
  };
  with_place([&] { return lines.place(); }, read_all);
  return functions;
}

}  // namespace

HeapFunctions find_heap_functions(const std::filesystem::path& folder) {
  if (folder.empty()) return {};
  std::error_code ignored;
  const std::filesystem::path own = canonical(folder, ignored);
  const std::filesystem::path of_run = is_window_folder(own) ? own.parent_path() : folder;
  for (const auto& place : {folder, of_run, of_run / "../raw", of_run / "../aux"}) {
    const std::filesystem::path path = place / "funclist.log";
    if (is_regular_file(path, ignored)) return read_function_list(path);
  }
  return {};
}

}  // namespace refprof
