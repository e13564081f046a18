// Reads a file through the compression or zip archive around it.
#pragma once

#include <memory>
#include <vector>

#include "base/error.h"
#include "base/file.h"

namespace refprof {

/// How much is read at a time.
inline constexpr size_t kInputBlockBytes = 1 << 16;

/// The contents of a compressed file. Damage fails; a cut only ends them early.
class ContainerInput : public Input {
 public:
  explicit ContainerInput(Input& packed) : packed_(packed) {}

  const std::string& name() const override { return packed_.name(); }
  bool is_cut() const { return is_cut_; }

 protected:
  std::string read_packed();
  [[noreturn]] void refuse(std::string_view cause) const;

  bool is_cut_ = false;

 private:
  Input& packed_;
  uint64_t packed_bytes_ = 0;
};

std::unique_ptr<ContainerInput> open_zip(Input& packed);

class UnpackedInput final : public Input {
 public:
  explicit UnpackedInput(Input& file, std::filesystem::path folder = {});

  /// Up to a block of the first unpacked bytes. They are valid until the first read.
  std::string_view start() const { return peeks_.back()->start(); }
  std::string read(size_t size) override { return peeks_.back()->read(size); }
  const std::string& name() const override { return peeks_.back()->name(); }
  /// Whether a container ended too early. This is known once the end is read.
  bool is_cut() const;
  /// Where files that belong to this one may be; empty for a pipe.
  const std::filesystem::path& folder() const { return folder_; }

 private:
  std::filesystem::path folder_;
  std::vector<std::unique_ptr<PeekedInput>> peeks_;
  std::vector<std::unique_ptr<ContainerInput>> containers_;
};

}  // namespace refprof
