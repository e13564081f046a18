// Finds which instructions a detour displaces, and moves them.
#include "input/copy/detour.h"

#include "base/bytes.h"
#include "input/copy/instruction.h"

namespace refprof::native {
namespace {

std::string distance_bytes(uint64_t end, uint64_t target) {
  return std::string(bytes_of(static_cast<int32_t>(target - end)));
}

bool ends_flow(Flow flow) {
  return flow == Flow::jump || flow == Flow::indirect_jump || flow == Flow::ret;
}

}  // namespace

size_t displaced_bytes(uint64_t pc, std::string_view code, uint64_t function_bytes) {
  size_t size = 0;
  for (bool has_ended = false; size < kDetourJumpBytes;) {
    const Instruction it = decode_instruction(pc + size, code.substr(size));
    const bool is_past_end = has_ended || (function_bytes != 0 && size >= function_bytes);
    const bool is_movable = it.flow == Flow::next || it.flow == Flow::call || ends_flow(it.flow) ||
                            (it.flow == Flow::branch && it.branch_opcode < 0x80);
    if (is_past_end ? !it.is_padding : !is_movable) return 0;
    has_ended |= ends_flow(it.flow);
    size += it.length;
  }
  for (size_t offset = 0; offset < std::min<uint64_t>(function_bytes, code.size());) {
    const Instruction it = decode_instruction(pc + offset, code.substr(offset));
    if (it.target > pc && it.target < pc + size) return 0;
    offset += std::max<size_t>(it.length, 1);
  }
  return size;
}

std::string trampoline_for(uint64_t pc, std::string_view displaced, uint64_t place) {
  std::string code;
  for (size_t offset = 0; offset < displaced.size();) {
    const Instruction it = decode_instruction(pc + offset, displaced.substr(offset));
    offset += it.length;
    if (it.flow == Flow::call) {
      // It pushes the word after the jump, so that the stack has the original return address.
      code += "\xff\x35" + distance_bytes(0, kDetourJumpBytes);
      return code + near_jump(place + code.size(), it.target) + std::string(bytes_of(it.next()));
    }
    if (it.flow == Flow::jump) {
      code += near_jump(place + code.size(), it.target);
    } else if (it.flow == Flow::branch) {
      code += {'\x0f', static_cast<char>(it.branch_opcode + 0x10)};
      code += distance_bytes(place + code.size() + 4, it.target);
    } else {
      const size_t start = code.size();
      code += it.bytes();
      if (it.relative_address) {
        code.replace(start + it.modrm_offset + 1, 4,
                     distance_bytes(place + code.size(), *it.relative_address));
      }
    }
  }
  return code + near_jump(place + code.size(), pc + displaced.size());
}

std::string near_jump(uint64_t place, uint64_t target) {
  return "\xe9" + distance_bytes(place + kDetourJumpBytes, target);
}

std::string far_jump(uint64_t target) {
  return "\xff\x25" + distance_bytes(0, 0) + std::string(bytes_of(target));
}

}  // namespace refprof::native
