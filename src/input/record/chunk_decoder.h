// Turns the chunks of one ring, in order, into a trace. The recorded program can write over the
// ring at any time, so the bytes may be anything.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "input/record/word_tokens.h"
#include "input/trace/event.h"

namespace refprof {

class ChunkDecoder {
 public:
  /// With `obeys_annotations`, a module that has a REFPROF_START turns accesses off until that
  /// runs.
  explicit ChunkDecoder(EventSink& sink, bool obeys_annotations = true)
      : sink_(sink), may_await_annotation_(obeys_annotations) {}

  /// Returns false at the first damaged control record, after delivering everything before it.
  [[nodiscard]] bool decode(std::span<const Access> accesses, std::string_view controls);

  /// The files that were mapped, but gave no ModuleLoad because they could not be read.
  const std::vector<std::string>& unreadable_modules() const { return unreadable_modules_; }
  bool awaits_annotation() const { return may_await_annotation_ && !is_on_; }

 private:
  void set_on(bool is_on);
  bool deliver_control(uint16_t kind, std::string_view payload);
  void load_module(uint64_t code_start, uint64_t bias, const std::string& path);

  EventSink& sink_;
  bool may_await_annotation_;
  bool is_on_ = true;
  WordTokens tokens_;
  absl::flat_hash_map<uint64_t, uint64_t> module_start_by_code_start_;
  std::vector<std::string> unreadable_modules_;
};

}  // namespace refprof
