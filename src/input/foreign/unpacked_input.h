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

bool is_zlib_start(std::string_view start);

std::unique_ptr<ContainerInput> open_gzip(Input& packed);
std::unique_ptr<ContainerInput> open_zlib(Input& packed);
std::unique_ptr<ContainerInput> open_lz4(Input& packed);
std::unique_ptr<ContainerInput> open_xz(Input& packed);
std::unique_ptr<ContainerInput> open_zstd(Input& packed);
std::unique_ptr<ContainerInput> open_zip(Input& packed);

/// A file without the compression around it, if it has any.
class UnpackedInput final : public Input {
 public:
  explicit UnpackedInput(Input& file);

  /// Up to a block, until the first read.
  std::string_view start() const { return peeks_.back()->start(); }
  std::string read(size_t size) override { return peeks_.back()->read(size); }
  const std::string& name() const override { return peeks_.back()->name(); }
  /// A container ended too early. This is known once the end is read.
  bool is_cut() const;

 private:
  std::vector<std::unique_ptr<PeekedInput>> peeks_;
  std::vector<std::unique_ptr<ContainerInput>> containers_;
};

/// Does `work()`, and adds `place()` to those of its errors that name no file.
template <typename Place, typename Work>
void with_place(const Place& place, const Work& work) {
  try {
    work();
  } catch (const FileError&) {
    throw;
  } catch (const Error& error) {
    throw FileError(place() + ": " + error.what());
  }
}

}  // namespace refprof
