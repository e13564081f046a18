// `refprof dump`: lists what a trace holds, one item to a line.
#pragma once

#include "program/objects/recording.h"

namespace refprof {

/// Collects lines and writes them in large blocks. In JSON they are the items of one list.
class Listing {
 public:
  /// `format` is "text", "csv" or "json".
  Listing(std::string format, File& out)
      : format_(std::move(format)), out_(out), text_(is("json") ? "[" : "") {}

  bool is(std::string_view format) const { return format_ == format; }
  /// The text to append the next line to.
  std::string& text() {
    if (text_.size() >= kBlockBytes) out_.write(std::exchange(text_, {}));
    return text_;
  }
  void add_json(const std::string& item) { text() += (items_++ == 0 ? "\n" : ",\n") + item; }
  void finish() { out_.write(is("json") ? text_ + "\n]\n" : text_); }

 private:
  static constexpr size_t kBlockBytes = 1 << 16;

  std::string format_;
  File& out_;
  std::string text_;
  uint64_t items_ = 0;
};

/// Lists the references, allocations and frees in the window. Returns the trace's warnings.
std::vector<std::string> dump_references(std::shared_ptr<Source> source,
                                         const ReferenceOptions& window, Listing& listing);

/// Lists every record with all its fields, so that a user can see what a trace gives away. The
/// window counts accesses, as nothing is filtered. Returns the trace's warnings.
std::vector<std::string> dump_records(Source& source, const ReferenceOptions& window,
                                      Listing& listing);

}  // namespace refprof
