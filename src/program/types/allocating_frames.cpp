// Skips the functions that only pass on raw memory, and takes the type from the next one.
#include "program/types/allocating_frames.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>

#include "program/types/rust.h"

namespace refprof {
namespace {

/// The real and inlined functions that the calls lie in, innermost first.
std::vector<CallingFrame> frames_of_calls(TypeSystem& types, std::span<const PcId> calls) {
  std::vector<CallingFrame> frames;
  for (const PcId call : calls) {
    const Instruction& instruction = types.catalog().instructions[call];
    if (const FunctionCode* code = types.code_at(instruction.pc)) {
      for (const Die& function : code->frames_at(instruction.pc.offset)) {
        frames.push_back({function, types.scoped_name(function)});
      }
    } else {
      frames.emplace_back();
      if (!instruction.frames.empty()) frames.back().name = instruction.frames.back().function;
    }
  }
  return frames;
}

/// Compilers merge functions that have the same code, and keep the types of only one. The sign of
/// that is a mismatch, such as an allocator of `Apple` that is called by a `std::vector<Pear>`.
bool is_merged(TypeSystem& types, Die type, std::span<const CallingFrame> frames) {
  std::string whole;
  for (const CallingFrame& frame : frames) {
    if (!types.is_standard(frame.function)) break;
    if (frame.name.find('<') != std::string_view::npos) whole = frame.name;
  }
  if (whole.empty()) return false;
  for (int depth = 0; depth < kDeepestType && is_pointer(type); ++depth) type = peel(type.type());
  const bool is_rust = types.language_of(type) == Language::rust;
  const std::vector<std::string> words =
      absl::StrSplit(types.scoped_name(type), absl::ByAnyChar("<>,*& ()[];"), absl::SkipEmpty());
  return std::ranges::any_of(words, [&](const std::string& word) {
    // The library adds these by itself; `unsigned long` is what a vector<bool> holds.
    const bool is_added = word.starts_with("std::") || word.starts_with("__gnu_cxx::") ||
                          word.starts_with("::") || absl::ascii_isdigit(word[0]) ||
                          absl::StrContains(" char const false true void ", " " + word + " ") ||
                          (is_rust && (is_in_rust_library(word) || word == "u8")) ||
                          (!type.is_record() && whole.starts_with("std::vector<bool"));
    return !is_added && !absl::StrContains(whole, word);
  });
}

Sighting sight_in_cpp_frame(TypeSystem& types, Die frame) {
  Sighting sighting{{}, 0, Witness::allocator};
  if (frame.name().starts_with("make_unique<")) {
    sighting.type = template_argument(frame);
    sighting.source = "the argument of `make_unique`";
  } else if (is_pointer(peel(frame.type()))) {
    sighting.type = peel(frame.type()).type();
    sighting.source = "the type of its allocator";
    if (frame.name() != "allocate" || !types.is_standard(frame)) sighting.witness = Witness::hint;
  }
  return sighting;
}

}  // namespace

bool returns_raw_memory(TypeSystem& types, Die function) {
  const Die type = peel(function.type());
  return is_pointer(type) && (!peel(type.type()) || types.is_rust_byte(type.type()));
}

std::optional<Sighting> sight_in_frames(TypeSystem& types, std::span<const PcId> calls) {
  const std::vector<CallingFrame> all = frames_of_calls(types, calls);
  std::span<const CallingFrame> frames = all;
  Sighting sighting;
  if (const rust::Allocation allocation = rust::allocation_in(types, frames); allocation.type) {
    frames = frames.subspan(allocation.frame);
    const auto header = static_cast<int64_t>(allocation.header_bytes);
    sighting = {allocation.type,
                header,
                Witness::allocator,
                fmt::format("the type of the `{}` that allocates", allocation.owner),
                nullptr,
                header};
  } else {
    while (!frames.empty() && returns_raw_memory(types, frames.front().function))
      frames = frames.subspan(1);
    if (!frames.empty()) sighting = sight_in_cpp_frame(types, frames.front().function);
  }
  sighting.type = types.element_of(sighting.type);
  if (!sighting.type) return std::nullopt;
  if (sighting.witness == Witness::allocator && is_merged(types, sighting.type, frames)) {
    sighting.witness = Witness::merged_code;
  }
  return sighting;
}

bool allocates_hash_table(TypeSystem& types, std::span<const PcId> calls) {
  return rust::allocation_in(types, frames_of_calls(types, calls)).is_hash_table;
}

}  // namespace refprof
