// The one parser of plan files (docs/formats.md). The preloaded library uses it too, so it
// allocates nothing, throws nothing and needs no C++ run-time library.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "abi/contract.h"

namespace refprof {

inline constexpr uint32_t kPlanVersion = 1;
inline constexpr size_t kMaxPlanBytes = 16 << 20;
inline constexpr uint32_t kMaxPlanModules = 256;
inline constexpr uint32_t kMaxPlanContexts = 8192;
inline constexpr size_t kMaxIdentityDigits = 128;
inline constexpr const char* kPlanTooLarge = "it is larger than a plan may be, 16 MiB";

/// A return address, and where it lies on entry to the allocator.
struct PlanCall {
  /// An index into the plan's modules.
  uint32_t module = 0;
  /// The ELF virtual address.
  uint64_t return_offset = 0;
  /// In bytes above the stack pointer; 0 for the call of the allocator itself.
  uint32_t stack_offset = 0;
  bool operator==(const PlanCall&) const = default;
};

/// The text between a pair of quotes, still with its escapes.
struct QuotedText {
  std::string_view escaped;

  bool empty() const { return escaped.empty(); }
  /// Removes the first character or escape, and returns the byte that it stands for.
  char take();
};

struct PlanLine {
  enum class Kind { note, module, pool, why, context };

  Kind kind = Kind::note;
  /// A sentence, a module's path or a context's place.
  QuotedText text;
  /// A module's build-id or hash: hex digits in either case.
  std::string_view identity;
  /// A context's calls, innermost first.
  std::array<PlanCall, pools::kMaxContextCalls> calls{};
  size_t call_count = 0;
  std::optional<uint8_t> owner_hint;
};

/// The checksum of the words in `text`, which is the part of a plan before its `end`.
uint64_t plan_checksum(std::string_view text);

class PlanParser {
 public:
  explicit PlanParser(std::string_view text);

  /// False at the end or at an error. The lines can be trusted only if no error follows them.
  bool next(PlanLine& line);
  /// The cause, or null.
  const char* error() const { return error_; }
  uint32_t line_number() const { return line_number_; }

 private:
  bool advance();
  bool refuse(const char* cause);
  bool read_header();
  bool read_line(std::string_view keyword, PlanLine& line);
  bool read_text(QuotedText& text);
  bool read_module(PlanLine& line);
  bool read_context(PlanLine& line);
  bool read_call(PlanLine& line);
  bool read_end(std::string_view keyword);

  std::string_view text_;
  std::string_view unread_;
  std::string_view words_;  // What is left of the current line.
  const char* error_ = nullptr;
  uint32_t line_number_ = 0;
  uint32_t modules_ = 0;
  uint32_t pools_ = 0;
  uint32_t contexts_ = 0;
  bool ended_ = false;
};

}  // namespace refprof
