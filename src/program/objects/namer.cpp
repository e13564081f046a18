#include "program/objects/namer.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>

#include "base/parallel.h"
#include "program/symbols/module_symbols.h"

namespace refprof {

namespace {

bool is_rust_library_frame(const Frame& frame) {
  const auto is_in_file = [&](const char* part) { return absl::StrContains(frame.file, part); };
  const auto is_in_name = [&](const char* part) { return absl::StrContains(frame.function, part); };
  const auto starts_name = [&](const char* start) { return frame.function.starts_with(start); };
  if (std::ranges::any_of(std::array{"__rdl_", "__rust_alloc", "__rust_realloc"}, is_in_name)) {
    return true;
  }
  // Without debug info there is only the name, and a C++ program may have a namespace `core`.
  if (frame.file.empty()) {
    return is_in_name(" as alloc::") ||
           std::ranges::any_of(
               std::array{"<alloc::", "<core::", "<std::", "<hashbrown::", "hashbrown::",
                          "core::iter::", "core::ops::", "core::slice::", "core::fmt::"},
               starts_name);
  }
  return frame.file.starts_with("/rustc/") || frame.file.starts_with("/rust/deps/") ||
         (frame.file.ends_with(".rs") &&
          std::ranges::any_of(std::array{"/usr/src/rustc-", "/library/alloc/src/",
                                         "/library/core/src/", "/library/std/src/", "/hashbrown"},
                              is_in_file));
}

bool is_library_frame(const Frame& frame) {
  return frame.file.starts_with("/usr/include/") ||
         absl::StrContains(frame.file, "/include/c++/") || frame.function.starts_with("std::") ||
         frame.function.starts_with("__gnu_cxx::") || frame.function.starts_with("alloc::") ||
         is_rust_library_frame(frame);
}

/// In lower case and without digits, scope or template arguments: sqlite3MallocZero has three.
std::vector<std::string> words_of_function(std::string_view name) {
  std::vector<std::string> words(1);
  int depth = 0;
  char last = 0;
  for (const char c : name) {
    depth += static_cast<int>(c == '<') - static_cast<int>(c == '>');
    if (depth != 0) continue;
    if (c == ':') words.assign(1, "");
    const bool breaks =
        !absl::ascii_isalpha(c) || (absl::ascii_isupper(c) && absl::ascii_islower(last));
    if (breaks) words.emplace_back();
    if (absl::ascii_isalpha(c)) words.back() += absl::ascii_tolower(c);
    last = c;
  }
  std::erase(words, "");
  return words;
}

/// Such as xmalloc, my_alloc, Pool::allocate and Node::operator new; not allocate_order.
bool is_allocator_wrapper(const Frame& frame) {
  if (absl::StrContains(frame.function, "operator new")) return true;
  const auto describes_memory = [](const std::string& word) {
    return absl::StrContains(
        " aligned array at block buffer bytes checked die fail impl internal least mem memory n or "
        "raw slow zero zeroed ",
        " " + word + " ");
  };
  const std::vector<std::string> words = words_of_function(frame.function);
  for (auto word = words.begin(); word != words.end(); ++word) {
    for (const char* standard : {"malloc", "calloc", "realloc", "memalign", "strdup", "strndup"}) {
      if (word->ends_with(standard) && *word != "prealloc") return true;
    }
    const bool allocates = (word->ends_with("alloc") && *word != "prealloc") ||
                           *word == "allocate" || *word == "reallocate";
    if (allocates && std::all_of(word + 1, words.end(), describes_memory)) return true;
  }
  return false;
}

}  // namespace

bool is_runtime_library(const Module& module) {
  const std::string name = module.file_name();
  return std::ranges::any_of(
      std::array{"libc.so", "libm.so", "libstdc++.so", "libc++.so", "libgcc_s.so", "ld-linux"},
      [&](const char* start) { return name.starts_with(start); });
}

UserFrame find_user_frame(const Catalog& catalog, std::span<const PcId> calls) {
  std::optional<UserFrame> outermost_wrapper;
  // If the calls end inside a library, its outermost frame best keeps different chains apart.
  UserFrame outermost;
  for (size_t call = 0; call < calls.size(); ++call) {
    const Instruction& instruction = catalog.instructions[calls[call]];
    if (is_runtime_library(catalog.modules[instruction.pc.module])) continue;
    if (instruction.frames.empty()) return {call, 0};
    for (size_t frame = 0; frame < instruction.frames.size(); ++frame) {
      outermost = {call, frame};
      if (is_library_frame(instruction.frames[frame])) continue;
      if (!is_allocator_wrapper(instruction.frames[frame])) return {call, frame};
      outermost_wrapper = outermost;
    }
  }
  return outermost_wrapper.value_or(outermost);
}

Namer::Namer(const RunFacts& facts) : facts_(facts) {}

Namer::~Namer() = default;

void Namer::read_ahead() {
  while (symbols_.size() < facts_.code.modules().size()) {
    symbols_.emplace_back(
        std::async(std::launch::async, [file = facts_.code.modules()[symbols_.size()]] {
          return std::make_unique<ModuleSymbols>(file.path, file.identity);
        }));
  }
}

void Namer::name_code() {
  read_ahead();
  catalog_.modules = facts_.code.modules();
  locate_instructions();
  name_contexts();
}

size_t Namer::memory_bytes() const {
  // With its frames, its sites, and its share of the line tables.
  constexpr size_t kInstructionBytes = 500;
  size_t bytes = facts_.code.pcs().size() * kInstructionBytes;
  for (const auto& symbols : symbols_) bytes += symbols.get()->memory_bytes();
  return bytes;
}

void Namer::locate_instructions() {
  const auto added = std::span(facts_.code.pcs()).subspan(catalog_.instructions.size());
  std::vector<std::vector<uint64_t>> offsets(catalog_.modules.size());
  for (const Pc& pc : added) offsets[pc.module].push_back(pc.offset);
  std::vector<std::vector<InlineChain>> chains(offsets.size());
  run_in_parallel(offsets.size(), [&](size_t module) {
    chains[module] = symbols_[module].get()->locate(offsets[module]);
  });
  std::vector<size_t> next(offsets.size());
  for (const Pc& pc : added) {
    catalog_.instructions.push_back({pc, std::move(chains[pc.module][next[pc.module]++])});
  }
}

void Namer::name_contexts() {
  const std::span<const AllocationContext> contexts = facts_.objects.contexts();
  for (const AllocationContext& context : contexts.subspan(origin_of_context_.size())) {
    Origin site{RegionKind::heap};
    if (!context.calls.empty()) {
      const UserFrame user = find_user_frame(catalog_, context.calls);
      const Instruction& call = catalog_.instructions[context.calls[user.call]];
      site.pc = call.pc;
      if (!call.frames.empty()) site.place = call.frames[user.frame];
    }
    origin_of_context_.push_back(intern(site));
  }
  for (const uint32_t origin : origin_of_context_) {
    catalog_.origins[origin].allocations = catalog_.origins[origin].allocated_bytes = 0;
  }
  for (size_t context = 0; context < contexts.size(); ++context) {
    Origin& origin = catalog_.origins[origin_of_context_[context]];
    origin.allocations += contexts[context].allocations;
    origin.allocated_bytes += contexts[context].allocated_bytes;
  }
}

uint32_t Namer::intern(const Origin& origin) {
  const auto [known, added] = origins_.try_emplace(origin.key(), catalog_.origins.size());
  if (added) catalog_.origins.push_back(origin);
  return known->second;
}

uint32_t Namer::origin_of(ObjectId object) {
  object = facts_.objects.owner_of(object);
  if (ObjectNames::is_heap(object)) return origin_of_context_[facts_.objects.context_of(object)];
  const auto seen = origin_of_global_.find(object);
  if (seen != origin_of_global_.end()) return seen->second;
  const ObjectPlace place = facts_.objects.place_of(object);
  if (place.kind != RegionKind::module) return intern({place.kind});
  Origin origin{RegionKind::module, {place.owner, 0}};
  if (const auto variable = symbols_[place.owner].get()->variable_at(place.address)) {
    origin.pc.offset = variable->offset;
    origin.place.function = variable->name;
    origin.allocated_bytes = variable->size_bytes;
  }
  return origin_of_global_[object] = intern(origin);
}

}  // namespace refprof
