#include "input/foreign/unpacked_input.h"

#include <algorithm>

namespace refprof {

namespace {

constexpr size_t kMaxContainers = 2;

using OpenContainer = std::unique_ptr<ContainerInput> (*)(Input&);

OpenContainer container_of(std::string_view start) {
  if (start.starts_with("\x1f\x8b\x08")) return open_gzip;
  if (is_zlib_start(start)) return open_zlib;
  if (start.starts_with("\x04\x22\x4d\x18")) return open_lz4;
  if (start.starts_with("\3757zXZ")) return open_xz;
  // pzstd begins with a skippable frame.
  if (start.starts_with("\x28\xb5\x2f\xfd") || start.starts_with("\x50\x2a\x4d\x18")) {
    return open_zstd;
  }
  return start.starts_with("PK\3\4") ? open_zip : nullptr;
}

}  // namespace

std::string ContainerInput::read_packed() {
  std::string block = packed_.read(kInputBlockBytes);
  packed_bytes_ += block.size();
  return block;
}

void ContainerInput::refuse(std::string_view cause) const {
  throw FileError(fmt::format("{}: before byte {}: {}", name(), packed_bytes_, cause));
}

UnpackedInput::UnpackedInput(Input& file) {
  peeks_.push_back(std::make_unique<PeekedInput>(file, kInputBlockBytes));
  while (const OpenContainer open = container_of(start())) {
    if (containers_.size() == kMaxContainers) {
      fail("{}: it is compressed more than {} times, which is the limit; unpack it first",
           file.name(), kMaxContainers);
    }
    containers_.push_back(open(*peeks_.back()));
    peeks_.push_back(std::make_unique<PeekedInput>(*containers_.back(), kInputBlockBytes));
  }
}

bool UnpackedInput::is_cut() const {
  return std::ranges::any_of(containers_, &ContainerInput::is_cut);
}

}  // namespace refprof
