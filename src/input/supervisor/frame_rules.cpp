// Distils the call frame information at one address into a FrameRule.
#include <dwarf.h>

#include <span>

#include "input/supervisor/module_file.h"

namespace refprof::native {
namespace {

// DWARF's numbers.
constexpr int kFramePointerColumn = 6;
constexpr int kStackPointerColumn = 7;
constexpr int kReturnAddressColumn = 16;

using Operations = std::span<const Dwarf_Op>;

FrameRule rule_of(Dwarf_Frame* frame) {
  constexpr FrameRule kOutermost{.base = FrameRule::kOutermost};
  std::array<Dwarf_Op, 3> room{};
  Dwarf_Op* first = nullptr;
  size_t count = 0;
  bool is_signal_frame = false;
  dwarf_frame_info(frame, nullptr, nullptr, &is_signal_frame);
  if (is_signal_frame ||
      dwarf_frame_register(frame, kReturnAddressColumn, room.data(), &first, &count) != 0 ||
      count == 0 || dwarf_frame_cfa(frame, &first, &count) != 0 || count == 0) {
    return kOutermost;
  }
  const Operations address(first, count);
  // A stub of the procedure linkage table, which has pushed nothing unless it is binding a name.
  if (address[0].atom == DW_OP_breg7 && count > 2) return {8, 0, FrameRule::kStackPointer};
  if (address[0].atom == DW_OP_breg6 && count == 2 && address[1].atom == DW_OP_deref)
    return {static_cast<int32_t>(address[0].number), 0, FrameRule::kStored};
  if (address[0].atom != DW_OP_bregx ||
      (address[0].number != kStackPointerColumn && address[0].number != kFramePointerColumn)) {
    return kOutermost;
  }
  FrameRule rule{.offset = static_cast<int32_t>(address[0].number2),
                 .base = address[0].number == kStackPointerColumn ? FrameRule::kStackPointer
                                                                  : FrameRule::kFramePointer};
  if (dwarf_frame_register(frame, kFramePointerColumn, room.data(), &first, &count) == 0 &&
      count == 2 && first[1].atom == DW_OP_plus_uconst) {
    rule.saved_frame_pointer = static_cast<int16_t>(first[1].number);
  }
  return rule;
}

}  // namespace

FrameRule ModuleFile::frame_rule_at(uint64_t address) {
  if (!frames_) frames_.reset(dwarf_getcfi_elf(file_.get()));
  Dwarf_Frame* frame = nullptr;
  if (dwarf_cfi_addrframe(frames_.get(), address, &frame) != 0) {
    if (std::exchange(has_debug_frames_, false))
      dwarf_.reset(dwarf_begin_elf(file_.get(), DWARF_C_READ, nullptr));
    if (dwarf_cfi_addrframe(dwarf_getcfi(dwarf_.get()), address, &frame) != 0)
      return kByFramePointer;
  }
  return rule_of(std::unique_ptr<Dwarf_Frame, void (*)(void*)>(frame, std::free).get());
}

}  // namespace refprof::native
