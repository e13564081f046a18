// Makes seeded sequences of random instructions whose accesses stay inside one block of data.
#pragma once

#include <cstdint>
#include <string>

namespace refprof::native {

struct CodePlaces {
  uint64_t code;
  /// Accesses fall within 1 KiB of this.
  uint64_t data;
  uint64_t fs_base;
};

struct RandomCode {
  /// It ends with int3, unless it faults before.
  std::string bytes;
  bool has_repeats = false;
};

RandomCode random_code(uint64_t seed, int instructions, const CodePlaces& places);

}  // namespace refprof::native
