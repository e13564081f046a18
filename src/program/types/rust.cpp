// Recognises the library's functions and types by their module paths.
#include "program/types/rust.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "program/types/arrays.h"

namespace refprof::rust {
namespace {

using NamePair = std::array<std::string_view, 2>;

/// The modules whose functions allocate what their parameter T names.
constexpr std::array<NamePair, 6> kOwnersOfT = {{{"alloc::boxed::", "Box"},
                                                 {"alloc::vec::", "Vec"},
                                                 {"alloc::collections::vec_deque::", "VecDeque"},
                                                 {"alloc::slice::", "Vec"},
                                                 {"alloc::rc::", "Rc"},
                                                 {"alloc::sync::", "Arc"}}};

constexpr std::array<NamePair, 4> kBlocksOfT = {
    {{"alloc::rc::RcBox<", "Rc block"},
     {"alloc::rc::RcInner<", "Rc block"},
     {"alloc::sync::ArcInner<", "Arc block"},
     {"alloc::collections::linked_list::Node<", "LinkedList node"}}};

/// The symbol of a method has its type in angle brackets.
bool is_in_module(const CallingFrame& frame, std::string_view module) {
  return frame.name.substr(frame.name.starts_with('<') ? 1 : 0).starts_with(module);
}

/// These functions pass on a size and an alignment. Where they are generic, the compiler merges
/// their copies for types of one size, so their parameter cannot be trusted.
bool only_passes_sizes(const CallingFrame& frame) {
  return is_in_module(frame, "alloc::alloc::") || is_in_module(frame, "alloc::raw_vec::") ||
         is_in_module(frame, "core::alloc::") ||
         is_in_module(frame, "alloc::boxed::box_new_uninit");
}

bool allocates_shared_slice(const CallingFrame& frame) {
  return is_in_rust_library(frame.name) && frame.function.name().starts_with("allocate_for_slice");
}

std::string spell_rust_type(TypeSystem& types, Die type, int depth) {
  if (!type || depth > kDeepestType) return "?";
  if (type.tag() == DW_TAG_array_type) {
    std::string text = spell_rust_type(types, type.type(), depth + 1);
    for (const Dimension& dimension : dimensions_of(type, Language::rust)) {
      text = fmt::format("[{}; {}]", text, dimension.length.value_or(0));
    }
    return text;
  }
  if (is_pointer(type) && type.name().empty()) {
    return "*const " + spell_rust_type(types, type.type(), depth + 1);
  }
  return short_name(types.scoped_name(type));
}

}  // namespace

Allocation allocation_in(TypeSystem& types, std::span<const CallingFrame> frames) {
  // Below these lies the global allocator, which may be the user's own.
  auto frame = std::ranges::find_if(frames, only_passes_sizes);
  frame = std::find_if_not(frame, frames.end(), only_passes_sizes);
  if (frame == frames.end()) return {};
  if (is_in_module(*frame, "hashbrown::")) return {.is_hash_table = true};
  const auto owner = std::ranges::find_if(
      kOwnersOfT, [&](const NamePair& pair) { return is_in_module(*frame, pair[0]); });
  if (owner == kOwnersOfT.end()) return {};
  Allocation allocation{{}, static_cast<size_t>(frame - frames.begin()), (*owner)[1]};
  if (allocation.owner != "Rc" && allocation.owner != "Arc") {
    allocation.type = template_argument(frame->function, "T");
  } else if (frame->function.name().starts_with("new<")) {
    allocation.type = types.pointee_at(frame->function.type(), 0);
  } else if (const auto slice = std::find_if(frame, frames.end(), allocates_shared_slice);
             slice != frames.end()) {
    constexpr uint64_t kCountsBytes = 16;
    allocation.type = template_argument(slice->function, "T");
    allocation.header_bytes = std::max(kCountsBytes, types.alignment_of(allocation.type));
  }
  return allocation;
}

std::string short_name(std::string_view name) {
  const std::string text = absl::StrReplaceAll(
      std::string(name), {{", alloc::alloc::Global>", ">"},
                          {", std::hash::random::RandomState, alloc::alloc::Global>", ">"},
                          {", std::hash::random::RandomState>", ">"},
                          {", std::collections::hash::map::RandomState>", ">"}});
  const auto is_in_path = [](char c) { return absl::ascii_isalnum(c) || c == '_' || c == ':'; };
  std::string result;
  for (std::string_view rest = text; !rest.empty();) {
    const size_t size = std::ranges::find_if_not(rest, is_in_path) - rest.begin();
    std::string_view path = rest.substr(0, std::max<size_t>(size, 1));
    rest.remove_prefix(path.size());
    if (is_in_rust_library(path)) path.remove_prefix(path.rfind(':') + 1);
    result += path;
  }
  return result;
}

std::string declare(TypeSystem& types, Die type, const std::string& name) {
  return (name.empty() ? "" : name + ": ") + spell_rust_type(types, type, 0);
}

std::string title_of_block(TypeSystem& types, Die type) {
  for (const auto& [start, title] : kBlocksOfT) {
    const Die value =
        types.scoped_name(type).starts_with(start) ? template_argument(type, "T") : Die();
    if (value) return fmt::format("{} of {}", title, spell_rust_type(types, value, 0));
  }
  return {};
}

}  // namespace refprof::rust
