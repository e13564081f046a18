// Checks each control record, and delivers its event between the right accesses.
#include "input/record/chunk_decoder.h"

#include <array>

#include "abi/ring_format.h"
#include "base/bytes.h"
#include "base/lists.h"
#include "program/symbols/elf_file.h"

namespace refprof {
namespace {

static_assert(AccessKind{kRingLoad} == AccessKind::load &&
              AccessKind{kRingStore} == AccessKind::store &&
              AccessKind{kRingValue} == AccessKind::value &&
              AccessKind{kRingPrefetch} == AccessKind::prefetch);

constexpr size_t kWordBytes = sizeof(uint64_t);

/// The least payload of each ControlKind, in words.
constexpr std::array<size_t, kControlPoolFree + 1> kLeastWords = {4, 0, 1, 3, 1, 1, 2,
                                                                  1, 3, 1, 1, 5, 3};

uint64_t word_at(std::string_view payload, size_t index) {
  return load<uint64_t>(payload.data() + index * kWordBytes);
}

CallStack call_stack_of(std::string_view payload) {
  CallStack stack;
  for (size_t i = 0; i + 1 < payload.size() / kWordBytes; i += 2) {
    stack.calls.push_back(word_at(payload, i));
    stack.stack_offsets.push_back(word_at(payload, i + 1));
  }
  return stack;
}

Allocation allocation_of(std::string_view payload) {
  const uint64_t flags = word_at(payload, 2) >> kBlockFlagShift;
  return {.start = word_at(payload, 0),
          .size_bytes = word_at(payload, 1),
          .call_stack = static_cast<uint32_t>(word_at(payload, 2)),
          .inherited = (flags & kBlockInherited) != 0,
          .by_private_call = (flags & kBlockByPrivateCall) != 0};
}

std::vector<uint64_t> hints_of(std::string_view payload, WordTokens& tokens) {
  const uint64_t mapped = word_at(payload, 2) >> kMappedHintsShift;
  std::vector<uint64_t> hints(std::min<size_t>(payload.size() / kWordBytes - 3, kHintCount));
  for (size_t i = 0; i < hints.size(); ++i) {
    const uint64_t word = word_at(payload, 3 + i);
    hints[i] = (mapped >> i & 1) != 0 ? word : tokens.token_of(word);
  }
  return hints;
}

}  // namespace

bool ChunkDecoder::decode(std::span<const Access> accesses, std::string_view controls) {
  size_t delivered = 0;
  const auto deliver_until = [&](size_t end) {
    if (end > delivered && is_on_) sink_.on_accesses(accesses.subspan(delivered, end - delivered));
    delivered = end;
  };
  while (!controls.empty()) {
    if (controls.size() < sizeof(ControlHeader)) return false;
    const auto header = load<ControlHeader>(controls.data());
    controls.remove_prefix(sizeof header);
    const size_t payload_bytes = header.payload_words * kWordBytes;
    if (payload_bytes > controls.size()) return false;
    if (header.position < delivered || header.position > accesses.size()) return false;
    deliver_until(header.position);
    if (!deliver_control(header.kind, controls.substr(0, payload_bytes))) return false;
    controls.remove_prefix(payload_bytes);
  }
  deliver_until(accesses.size());
  return true;
}

bool ChunkDecoder::deliver_control(uint16_t kind, std::string_view payload) {
  if (kind >= kLeastWords.size() || payload.size() < kLeastWords[kind] * kWordBytes) return false;
  const auto word = [&](size_t index) { return word_at(payload, index); };
  const auto number = [&](size_t index) { return static_cast<uint32_t>(word(index)); };
  switch (static_cast<ControlKind>(kind)) {
    case kControlAccessPoint:
      sink_.on_event(AccessPoint{.pc = word(0),
                                 .size_bytes = number(1),
                                 .kind = static_cast<AccessKind>(word(2)),
                                 .stack_relative = word(3) != 0});
      break;
    case kControlCallStack:
      sink_.on_event(call_stack_of(payload));
      break;
    case kControlThreadSwitch:
      sink_.on_event(ThreadSwitch{number(0)});
      break;
    case kControlAllocation: {
      Allocation block = allocation_of(payload);
      block.hints = hints_of(payload, tokens_);
      sink_.on_event(std::move(block));
      break;
    }
    case kControlFree:
      sink_.on_event(Free{word(0)});
      break;
    case kControlPoolAllocation: {
      Allocation object = allocation_of(payload);
      object.in_pool = true;
      object.pool = number(3);
      object.replaces = word(4);
      sink_.on_event(std::move(object));
      break;
    }
    case kControlPoolFree:
      sink_.on_event(
          Free{.start = word(0), .in_pool = true, .pool = number(1), .keeps_inner = word(2) != 0});
      break;
    case kControlAllocatorCall:
      sink_.on_event(AllocatorCall{word(0) != 0});
      break;
    case kControlStackBegin:
      sink_.on_event(StackBegin{.start = word(0), .size_bytes = word(1)});
      break;
    case kControlStackEnd:
      sink_.on_event(StackEnd{word(0)});
      break;
    case kControlModuleLoad: {
      const std::string padded(payload.substr(2 * kWordBytes));
      load_module(word(0), word(1), padded.substr(0, padded.find('\0')));
      break;
    }
    case kControlModuleUnload:
      if (const auto module = module_start_by_code_start_.extract(word(0))) {
        sink_.on_event(ModuleUnload{module.mapped()});
      }
      break;
    case kControlRegion:
      may_await_annotation_ = false;
      set_on(word(0) != 0);
      break;
  }
  return true;
}

void ChunkDecoder::set_on(bool is_on) {
  if (is_on_ && !is_on) sink_.on_event(Gap());
  is_on_ = is_on;
}

void ChunkDecoder::load_module(uint64_t code_start, uint64_t bias, const std::string& path) {
  const std::optional<ElfImage> image = read_elf_image(path);
  if (!image) {
    unreadable_modules_.push_back(path);
    return;
  }
  if (image->has_start_annotation && may_await_annotation_) set_on(false);
  const uint64_t start = bias + image->lowest_address;
  module_start_by_code_start_[code_start] = start;
  sink_.on_event(ModuleLoad{.path = path,
                            .identity = image->identity,
                            .start = start,
                            .size_bytes = image->end_address - image->lowest_address,
                            .bias = bias,
                            .file_bytes = image->file_bytes});
}

}  // namespace refprof
