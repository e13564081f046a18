// Lets tests read and write bytes in place of files.
#pragma once

#include <string>
#include <utility>

#include "base/file.h"

namespace refprof {

/// Bytes that read like a file.
class MemoryInput final : public Input {
 public:
  MemoryInput(std::string bytes, std::string name)
      : bytes_(std::move(bytes)), name_(std::move(name)) {}

  std::string read(size_t size) override {
    std::string part = bytes_.substr(position_, size);
    position_ += part.size();
    return part;
  }
  const std::string& name() const override { return name_; }

 private:
  std::string bytes_;
  std::string name_;
  size_t position_ = 0;
};

/// What `write(File&)` puts in its file.
template <typename Write>
std::string written_by(const Write& write) {
  File file = File::scratch();
  write(file);
  file.rewind();
  return file.read_to_end();
}

}  // namespace refprof
