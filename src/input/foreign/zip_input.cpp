// Unpacks a zip of one file, or of one drmemtrace's chunks. It reads in order, so pipes work.
#include <archive.h>
#include <archive_entry.h>

#include "input/foreign/text_trace.h"
#include "input/foreign/unpacked_input.h"

namespace refprof {

namespace {

class ZipInput final : public ContainerInput {
 public:
  explicit ZipInput(Input& packed) : ContainerInput(packed) {
    if (!zip_) throw std::bad_alloc();
    archive_read_support_format_zip_streamable(zip_.get());
    if (archive_read_open(zip_.get(), this, nullptr, supply, nullptr) != ARCHIVE_OK) stop(false);
  }

  std::string read(size_t size) override {
    std::string bytes(size, '\0');
    size_t filled = 0;
    while (filled < size && !ended_) {
      if (!in_member_) {
        next_member();
        continue;
      }
      const la_ssize_t count = archive_read_data(zip_.get(), &bytes[filled], size - filled);
      if (count < 0) stop(false);
      in_member_ = count > 0;
      if (in_member_) filled += count;
    }
    bytes.resize(filled);
    return bytes;
  }

 private:
  /// No exception may pass through the library.
  static la_ssize_t supply(archive* /*zip*/, void* data, const void** bytes) {
    auto& self = *static_cast<ZipInput*>(data);
    try {
      self.next_block();
    } catch (...) {
      self.failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
    *bytes = self.block_.data();
    return static_cast<la_ssize_t>(self.block_.size());
  }

  bool next_block() {
    constexpr size_t kEndRecordBytes = 22;
    block_ = read_packed();
    if (block_.empty()) return false;
    // The end record may be split between blocks, and a comment may follow it.
    tail_ += block_;
    const size_t whole = tail_.size() - std::min(tail_.size(), kEndRecordBytes - 1);
    const bool is_last_block = block_.size() < kInputBlockBytes;
    has_end_record_ = tail_.find("PK\5\6") < whole || (has_end_record_ && is_last_block);
    tail_.erase(0, whole);
    return true;
  }

  void next_member() {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(zip_.get(), &entry);
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) return stop(status == ARCHIVE_EOF);
    const char* stored_name = archive_entry_pathname(entry);
    const std::string_view member = stored_name != nullptr ? stored_name : "";
    // Other methods have windows of any size.
    const std::string_view method = archive_format_name(zip_.get());
    if (archive_entry_is_encrypted(entry) != 0 ||
        !(has_text(method, "(deflation)") || has_text(method, "uncompressed"))) {
      refuse("the zip is encrypted, or packed by another method than deflate; unpack it first");
    }
    if (archive_entry_filetype(entry) == AE_IFDIR || member.starts_with("__MACOSX/")) return;
    if (std::exchange(has_member_, true) && !member.starts_with("chunk.")) {
      refuse("the zip holds more than one file; unpack it, and name the trace or its folder");
    }
    in_member_ = true;
  }

  void stop(bool at_directory) {
    if (failure_) std::rethrow_exception(failure_);
    ended_ = true;
    while (at_directory && next_block()) continue;
    is_cut_ = !next_block() && !has_end_record_;
    if (is_cut_ || at_directory) return;
    const char* cause = archive_error_string(zip_.get());
    refuse(fmt::format("the zip is damaged ({}); copy the file again",
                       cause != nullptr ? cause : "a member cannot be read"));
  }

  std::unique_ptr<archive, decltype(&archive_read_free)> zip_{archive_read_new(),
                                                              archive_read_free};
  std::string block_;
  std::string tail_;
  std::exception_ptr failure_;
  bool has_end_record_ = false;
  bool has_member_ = false;
  bool in_member_ = false;
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<ContainerInput> open_zip(Input& packed) {
  return std::make_unique<ZipInput>(packed);
}

}  // namespace refprof
