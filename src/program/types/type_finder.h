// Finds the types of a run's objects in the debug info of its modules. See docs/types.md.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "program/objects/catalog.h"
#include "program/types/type_layout.h"

namespace refprof {

/// How one instruction used the objects of one site. Offsets count from an object's start.
struct OffsetUse {
  PcId pc{};
  uint64_t count = 0;
  uint32_t size_bytes = 0;
  uint64_t least_offset = 0;
  uint64_t most_offset = 0;
  /// The greatest common divisor of the distances between its offsets; 0 if it had only one.
  uint64_t step = 0;
  /// How many of its loads gave the address of a live heap block or a global.
  uint64_t pointer_loads = 0;
};

/// What a run showed of the objects that one chain of calls allocated.
struct HeapEvidence {
  /// The chain of calls, from the call of the allocator outwards.
  std::vector<PcId> calls;
  uint64_t least_bytes = 0;
  uint64_t most_bytes = 0;
  /// The greatest common divisor of the sizes.
  uint64_t size_step = 0;
  /// Most frequent first.
  std::vector<OffsetUse> uses;
};

struct FoundType {
  /// The type of each object, or of its elements if it is an array. Empty unless that is sure.
  std::optional<TypeLayout> layout;
  /// For the user: how the type is known, or why it is not, with the candidates if there are any.
  std::string basis;
  /// The objects hold several elements. An object that ends in a flexible array member is not an
  /// array: its layout, and that last field, reach to the end of the largest object.
  bool is_array = false;
  /// The bytes before the object or its first element: the count of `new[]`, or a wrapper's header.
  uint64_t header_bytes = 0;
};

class TypeSystem;

class TypeFinder {
 public:
  /// The catalog must outlive it.
  explicit TypeFinder(const Catalog& catalog);
  ~TypeFinder();

  FoundType of_heap(const HeapEvidence& evidence);
  /// `variable` is the module and offset of its start. `size_bytes` is 0 if it is unknown.
  FoundType of_global(const Pc& variable, uint64_t size_bytes = 0);
  /// Looks up a type that the user names. Fails if no module defines it, or several differently.
  TypeLayout named(const std::string& name);

 private:
  std::unique_ptr<TypeSystem> types_;
};

}  // namespace refprof
