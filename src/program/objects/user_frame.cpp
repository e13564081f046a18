// Recognises library code and allocator wrappers by their file and function names.
#include "program/objects/user_frame.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>
#include <array>
#include <optional>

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

/// A name's words, in lower case and without digits, scope or template arguments. For example,
/// sqlite3MallocZero gives sqlite, malloc and zero.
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

/// True for xmalloc, my_alloc, Pool::allocate and Node::operator new, but not for allocate_order.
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

bool is_system_library(const Module& module) {
  const bool is_installed = module.path.starts_with("/usr/") || module.path.starts_with("/lib");
  return is_runtime_library(module) ||
         (is_installed && absl::StrContains(module.file_name(), ".so"));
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

std::optional<size_t> own_frame_in(const InlineChain& frames) {
  const auto own = std::ranges::find_if_not(frames, is_library_frame);
  return own == frames.end() ? std::nullopt : std::optional<size_t>(own - frames.begin());
}

bool is_own_code(const Catalog& catalog, PcId pc) {
  const Instruction& instruction = catalog.instructions[pc];
  return !is_system_library(catalog.modules[instruction.pc.module]) &&
         (instruction.frames.empty() || own_frame_in(instruction.frames));
}

size_t find_own_call(const Catalog& catalog, std::span<const PcId> calls) {
  const auto own = std::ranges::find_if(calls, [&](PcId pc) { return is_own_code(catalog, pc); });
  return own == calls.end() ? 0 : own - calls.begin();
}

}  // namespace refprof
