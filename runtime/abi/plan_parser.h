// The one parser of plan files (docs/formats.md). The preloaded library uses it too, so it
// allocates nothing, throws nothing and needs no C++ run-time library.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "abi/contract.h"
#include "abi/loop_steps.h"

namespace refprof {

inline constexpr uint32_t kPlanVersion = 2;
inline constexpr size_t kMaxPlanBytes = 16 << 20;
inline constexpr uint32_t kMaxPlanModules = 256;
inline constexpr uint32_t kMaxPlanContexts = 8192;
inline constexpr uint32_t kMaxHugeSites = 64;
/// For a plan without a `history` line.
inline constexpr uint32_t kDefaultHistoryPercent = 10;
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
  enum class Kind {
    note,
    module,
    history,
    why,
    pool,
    context,
    allocator,
    huge_heap,
    huge_site,
    huge_globals,
    loop,
    step
  };

  Kind kind = Kind::note;
  /// A sentence, the path of a module or allocator, or a place in the source.
  QuotedText text;
  /// A module's build-id or hash: hex digits in either case.
  std::string_view identity;
  /// A context's calls, innermost first, or the one call of a huge site.
  std::array<PlanCall, pools::kMaxContextCalls> calls{};
  size_t call_count = 0;
  std::optional<uint8_t> owner_hint;
  /// Of a pool.
  bool has_small_owners = false;
  /// Of a loop, or of huge globals.
  uint32_t module = 0;
  uint32_t percent = 0;
  LoopStep step;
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
  /// What the steps of the current loop have had so far.
  struct LoopSoFar {
    size_t steps = 0;
    uint64_t end_address = 0;
    bool is_entered = false;
    bool is_counted = false;
    bool is_in_hook = false;
    bool ends_in_copy = false;
  };

  bool advance();
  bool refuse(const char* cause);
  bool read_header();
  bool read_line(std::string_view keyword, PlanLine& line);
  bool read_entry(std::string_view keyword, PlanLine& line);
  bool read_huge(PlanLine& line);
  bool read_history(PlanLine& line);
  bool read_module_number(PlanLine& line);
  bool read_place(PlanLine& line);
  bool read_text(QuotedText& text);
  bool read_module(PlanLine& line);
  bool read_context(PlanLine& line);
  bool read_call(PlanLine& line);
  bool read_end(std::string_view keyword);
  /// These are in plan_loops.cpp.
  bool read_step(LoopStep& step);
  bool read_instruction(LoopStep& step);
  bool read_register(uint8_t& number);
  bool read_stream(LoopStep& step);
  bool end_entry();

  std::string_view text_;
  std::string_view unread_;
  std::string_view words_;  // What is left of the current line.
  const char* error_ = nullptr;
  uint32_t line_number_ = 0;
  uint32_t modules_ = 0;
  uint32_t pools_ = 0;
  uint32_t contexts_ = 0;
  uint32_t huge_sites_ = 0;
  uint32_t loops_ = 0;
  bool has_allocator_ = false;
  /// The kind of the entry that further lines belong to; `note` before the first.
  PlanLine::Kind entry_ = PlanLine::Kind::note;
  LoopSoFar loop_;
  bool ended_ = false;
};

}  // namespace refprof
