// Files whose errors carry their names, and outputs that appear whole or not at all.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

namespace refprof {

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

/// Bytes that are read in order, with a name for messages.
class Input {
 public:
  virtual ~Input() = default;
  /// Returns fewer than `size` bytes only at the end.
  virtual std::string read(size_t size) = 0;
  virtual const std::string& name() const = 0;
};

/// An input whose first bytes can be seen before they are read, also if it is a pipe.
class PeekedInput final : public Input {
 public:
  PeekedInput(Input& input, size_t bytes) : input_(input), start_(input.read(bytes)) {}

  /// The first bytes. They are valid until the first read.
  std::string_view start() const { return start_; }
  std::string read(size_t size) override {
    if (start_.empty()) return input_.read(size);
    const std::string first = start_.substr(0, size);
    start_.erase(0, size);
    return first + input_.read(size - first.size());
  }
  const std::string& name() const override { return input_.name(); }

 private:
  Input& input_;
  std::string start_;
};

/// An open file whose errors carry its name.
class File final : public Input {
 public:
  File(Descriptor descriptor, std::string name)
      : descriptor_(std::move(descriptor)), name_(std::move(name)) {}

  /// Opens for reading; "-" is standard input.
  static File open(const std::filesystem::path& path);
  /// A file in $TMPDIR that has no name, so that nothing remains however the process ends.
  static File scratch();

  std::string read(size_t size) override;
  std::string read_to_end();
  /// Of the whole file, from its start.
  uint64_t hash();
  void write(std::string_view bytes);
  void rewind();
  /// Zero for a pipe.
  uint64_t size() const;

  int descriptor() const { return descriptor_.get(); }
  const std::string& name() const override { return name_; }

 private:
  static constexpr size_t kBlockBytes = 1 << 16;

  Descriptor descriptor_;
  std::string name_;
};

/// Who may read a new file. A file that is replaced keeps its permissions, unless it is private.
enum class Readers : uint8_t { anyone, owner };

/// An output that appears whole at `commit`, or not at all. The constructor fails if the path
/// cannot be written, so create it before long work. Devices and pipes are written in place,
/// and so are open descriptors such as /dev/stdout. "-" is standard output.
class AtomicFile {
 public:
  explicit AtomicFile(const std::filesystem::path& path, Readers readers = Readers::anyone);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  File& file() { return file_; }
  void write(std::string_view bytes) { file_.write(bytes); }
  /// If `backup` is given, the file that is replaced is moved there.
  void commit(const std::filesystem::path& backup = {});
  /// Changes the name that `commit` will give the file. The folder stays the same.
  void rename_to(const std::filesystem::path& name);
  /// The file that it will replace or become, past any link. Empty if it is written in place.
  const std::filesystem::path& target() const { return target_; }

 private:
  Descriptor create(const std::filesystem::path& path, Readers readers);

  std::filesystem::path target_;   // Empty when writing in place.
  std::filesystem::path staging_;  // The name that is renamed to the target.
  bool staged_ = false;
  File file_;
};

std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace refprof
