// Writes the supervisor's own log in an image's shared memory.
#pragma once

#include <span>
#include <vector>

#include "abi/shared_memory.h"
#include "base/shared_file.h"

namespace refprof::native {

class SupervisorLog {
 public:
  explicit SupervisorLog(const SharedFile& file) : file_(file) {}

  /// A long list of pairs is split into several records.
  void add_all(RecordKind kind, std::span<const uint64_t> words) {
    constexpr size_t kMaxWords = 1 << 15;
    LogPositions& positions = file_.at<ThreadState>(kSupervisorArea.offset)->positions;
    auto* const ring = file_.at<uint64_t>(kSupervisorArea.log_offset());
    const auto put = [&](uint64_t word) { ring[written_++ % kSupervisorArea.log_words] = word; };
    do {
      const std::span part = words.first(std::min(words.size(), kMaxWords));
      words = words.subspan(part.size());
      put(static_cast<uint64_t>(kind) | part.size() << 16);
      put(2 * file_.at<Shared>(kSharedOffset)->tickets++ + 1);
      for (const uint64_t word : part) put(word);
      positions.written_words = written_;
    } while (!words.empty());
  }

  void add(RecordKind kind, std::vector<uint64_t> words, std::string_view text = {}) {
    const size_t start = words.size();
    if (!text.empty()) words.resize(start + text.size() / 8 + 1);
    text.copy(reinterpret_cast<char*>(words.data() + start), text.size());
    add_all(kind, words);
  }

 private:
  const SharedFile& file_;
  uint64_t written_ = 0;
};

}  // namespace refprof::native
