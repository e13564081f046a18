// Writes the code that appends an instruction's accesses to the ring. It comes before the
// instruction, and the cursor passes them after it, so an access that faults and is retried counts
// once.
#include <algorithm>

#include "input/copy/fragment_writer.h"

namespace refprof::native {

bool FragmentWriter::is_recorded(const MemoryOperand& memory) const {
  return !origin_.is_kernels &&
         (cache_.choices_.keeps_stack ||
          (variant_ == kInProgram && !memory.is_stack_relative && !memory.is_awaited));
}

bool FragmentWriter::has_records(const Instruction& instruction) const {
  if (instruction.prefetched) return is_recorded(*instruction.prefetched);
  return !instruction.wide &&
         std::ranges::any_of(instruction.memory, [&](auto& it) { return is_recorded(it); });
}

void FragmentWriter::record(const Instruction& instruction) {
  if (!has_records(instruction)) return;
  if (const std::optional<MemoryOperand>& target = instruction.prefetched) {
    append(cache_.point_number(instruction.pc, 1, kRingPrefetch, target->is_stack_relative),
           compute_address(*target));
  }
  // Of two operands, the one that is read comes first.
  const bool is_reversed = instruction.memory.size() == 2 && !instruction.memory[0].is_read;
  for (size_t index = 0; index < instruction.memory.size(); ++index) {
    const MemoryOperand& memory = instruction.memory[is_reversed ? 1 - index : index];
    if (!is_recorded(memory)) continue;
    const auto point = [&](RingAccessKind kind) {
      return cache_.point_number(instruction.pc, memory.size_bytes, kind, memory.is_stack_relative);
    };
    Register address = compute_address(memory);
    if (memory.is_read) append(point(kRingLoad), address);
    if (memory.is_word && cache_.choices_.keeps_values) {
      // This load must fault only if the program's would, whatever is known of %fs.
      const bool is_thread_local = memory.address.segment == kFsPrefix;
      if (is_thread_local) load_registers(instruction.reads);
      mark(instruction.pc);
      code_.load(kR10, is_thread_local ? memory.address : Address{address});
      has_own_r10_ = false;
      in_r10_.reset();
      append(point(kRingValue), kR10);
      if (memory.is_written) address = compute_address(memory);
    }
    if (memory.is_written) append(point(kRingStore), address);
  }
}

void FragmentWriter::append(uint32_t point, Register address) {
  load_cursor();
  const int32_t offset = pending_bytes_ + tentative_bytes_;
  code_.store_32({.base = kR11, .displacement = offset}, point);
  code_.store({.base = kR11, .displacement = offset + 4}, address);
  tentative_bytes_ += kRingAccessBytes;
}

Register FragmentWriter::compute_address(const MemoryOperand& memory) {
  const Address& address = memory.address;
  const bool is_thread_local = address.segment == kFsPrefix;
  const bool has_registers = address.base != kNoRegister || address.index != kNoRegister;
  if (memory.absolute) {
    if (in_r10_ != memory.absolute) code_.constant(kR10, *memory.absolute);
  } else if (is_thread_local && !has_registers) {
    code_.load(kR10, REFPROF_SLOT(fs_base));
    code_.compute(kR10, {.base = kR10, .displacement = address.displacement});
  } else if (address.base == kR11 && address.index != kR10 && address.index != kR11 &&
             !has_own_r11_) {
    Address renamed = address;
    renamed.base = kR10;
    code_.load(kR10, slot_of(kR11));
    code_.compute(kR10, renamed);
  } else {
    load_registers(1U << address.base | 1U << address.index);
    if (address.index == kNoRegister && address.displacement == 0 && !address.is_32_bit &&
        !is_thread_local && has_registers && address.base != kR11) {
      return address.base;
    }
    code_.compute(kR10, address);
  }
  has_own_r10_ = false;
  in_r10_ = is_thread_local ? std::nullopt : memory.absolute;
  if (is_thread_local && (has_registers || memory.absolute)) {
    code_.store(REFPROF_SLOT(borrowed), kRcx);
    code_.load(kRcx, REFPROF_SLOT(fs_base));
    code_.compute(kR10, {kR10, kRcx});
    code_.load(kRcx, REFPROF_SLOT(borrowed));
  }
  return kR10;
}

WideSite FragmentWriter::prepare_wide(const Instruction& instruction) {
  const WideInstruction& wide = *instruction.wide;
  WideSite site{site_at(wide.kind, instruction.pc), wide.access};
  const auto point = [&](const MemoryOperand& memory, uint32_t size_bytes) {
    return cache_.point_number(instruction.pc, size_bytes,
                               memory.is_written ? kRingStore : kRingLoad,
                               memory.is_stack_relative);
  };
  Address start = REFPROF_SLOT(string_starts);
  if (wide.kind == SiteKind::string) {
    site.access.points.fill(WideAccess::kNone);
    for (const MemoryOperand& memory : instruction.memory)
      site.access.points[memory.address.base == kRdi ? 1 : 0] = point(memory, memory.size_bytes);
    code_.store(start, kRsi);
    start.displacement += 8;
    code_.store(start, kRdi);
    return site;
  }

  const MemoryOperand& memory = instruction.memory[0];
  site.access.points[0] = point(memory, wide.access.element_bytes);
  if (wide.kind == SiteKind::masked) site.access.points[1] = point(memory, memory.size_bytes);
  code_.store(start, compute_address(memory));
  const auto store_vector = [&](const Address& slot, int number, bool is_evex) {
    const int high = (number & 8) != 0 ? 0 : 0x80;
    if (is_evex) {
      code_.bytes({kGsPrefix, 0x62, high | ((number & 16) != 0 ? 0x61 : 0x71), 0x7e, 0x48, 0x7f});
    } else {
      code_.bytes({kGsPrefix, 0xc5, high | 0x7e, 0x7f});  // vmovdqu
    }
    code_.operand(number, slot);
  };
  if (wide.kind == SiteKind::gather)
    store_vector(REFPROF_SLOT(indices), wide.index_register, !wide.access.has_vector_mask);
  if (wide.access.has_vector_mask) {
    store_vector(REFPROF_SLOT(mask), wide.mask_register, false);
  } else {
    code_.bytes(
        {kGsPrefix, 0xc4, 0xe1, wide.access.element_count > 16 ? 0xf8 : 0x78, 0x91});  // kmov
    code_.operand(wide.mask_register, REFPROF_SLOT(mask));
  }
  return site;
}

void FragmentWriter::load_registers(unsigned registers) {
  if ((registers >> kR10 & 1) != 0 && !std::exchange(has_own_r10_, true)) {
    code_.load(kR10, slot_of(kR10));
    in_r10_.reset();
  }
  if ((registers >> kR11 & 1) != 0 && !std::exchange(has_own_r11_, true)) {
    code_.store(REFPROF_SLOT(cursor), kR11);
    code_.load(kR11, slot_of(kR11));
  }
}

void FragmentWriter::load_cursor() {
  if (std::exchange(has_own_r11_, false)) code_.load(kR11, REFPROF_SLOT(cursor));
}

void FragmentWriter::commit() {
  load_cursor();
  if (pending_bytes_ != 0)
    code_.compute(kR11, {.base = kR11, .displacement = std::exchange(pending_bytes_, 0)});
}

}  // namespace refprof::native
