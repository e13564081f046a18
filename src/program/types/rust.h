// What refprof knows of Rust's standard library: how it allocates, and how its types are written.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "program/types/allocating_frames.h"
#include "program/types/type_system.h"

namespace refprof::rust {

/// What the standard library allocates, and the index of the frame that shows it.
struct Allocation {
  /// The type of the object or of its elements. Empty if the frames do not show it.
  Die type;
  size_t frame = 0;
  /// Such as "Box" or "Vec".
  std::string_view owner;
  /// The bytes before the first element: the counts of an `Rc<[T]>`.
  uint64_t header_bytes = 0;
  /// The block is the table of a HashMap or HashSet.
  bool is_hash_table = false;
};

/// `frames` led to a call of the allocator, and go from it outwards.
Allocation allocation_in(TypeSystem& types, std::span<const CallingFrame> frames);

/// Drops the modules of the standard library and its default arguments:
/// "Option<Box<shop::Item>>".
std::string short_name(std::string_view name);

/// "next: Option<Box<shop::Item>>", or without a name only the type.
std::string declare(TypeSystem& types, Die type, const std::string& name);

/// For a block of the library that holds a value: "Rc block of shop::Item". Else empty.
std::string title_of_block(TypeSystem& types, Die type);

}  // namespace refprof::rust
