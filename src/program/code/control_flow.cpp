// Decodes each function once and cuts it into blocks. Jump tables, calls that never return and
// split functions are recognised by the patterns that gcc and clang emit.
#include "program/code/control_flow.h"

#include <elfutils/libdw.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "base/bytes.h"
#include "base/error.h"

namespace refprof {
namespace {

using x86::Effect;

/// An FDE starts with the function's distance from it and its size, in all but the large code model
/// as two 32-bit numbers.
std::vector<Symbol> functions_in_eh_frame(const ElfFile& file) {
  std::vector<Symbol> functions;
  const auto* ident = reinterpret_cast<const unsigned char*>(file.bytes().data());
  for (const ElfSection& section : file.sections()) {
    Elf_Data* data = section.name == ".eh_frame" ? section.data() : nullptr;
    if (data == nullptr || data->d_buf == nullptr) continue;
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off at = 0; dwarf_next_cfi(ident, data, true, at, &at, &entry) == 0;) {
      if (dwarf_cfi_cie_p(&entry) || entry.fde.end - entry.fde.start < 8) continue;
      const auto [distance, size] = load<std::array<int32_t, 2>>(entry.fde.start);
      const uint64_t start =
          section.sh_addr + (entry.fde.start - static_cast<uint8_t*>(data->d_buf)) + distance;
      if (size > 0) functions.push_back({start, start + size});
    }
  }
  return functions;
}

bool is_noreturn_import(std::string_view name) {
  static constexpr std::array kNames{
      "abort",         "exit",          "_exit",      "__assert_fail", "__stack_chk_fail",
      "longjmp",       "_longjmp",      "siglongjmp", "__longjmp_chk", "__cxa_throw",
      "__cxa_rethrow", "_Unwind_Resume"};
  return std::ranges::count(kNames, name) > 0 ||
         (name.starts_with("_ZSt") && name.find("__throw_") != name.npos);
}

}  // namespace

size_t BlockGraph::block_at(uint64_t address) const {
  const auto after = std::ranges::upper_bound(blocks, address, {}, &BasicBlock::start);
  REFPROF_ASSERT(after != blocks.begin());
  return after - blocks.begin() - 1;
}

ControlFlow::ControlFlow(ElfFile file)
    : callees_(std::move(file)),
      symbols_({&callees_.file()}),
      unwound_functions_(functions_in_eh_frame(callees_.file())) {}

const Symbol* ControlFlow::function_at(uint64_t address) const {
  const Symbol* named = symbols_.function_at(address);
  return named != nullptr ? named : unwound_functions_.find(address);
}

// A switch jumps either by `TABLE(,%index,8)`, or to the sum of a 32-bit entry and the register
// that `lea TABLE(%rip)` has set.
const std::vector<ControlFlow::Transfer>& ControlFlow::transfers_in(const Symbol& function) {
  const auto [entry, is_new] = transfers_.try_emplace(&function);
  std::vector<Transfer>& transfers = entry->second;
  if (!is_new) return transfers;
  std::array<int64_t, x86::kRegisters> constants{};
  x86::Address table;
  std::map<int64_t, size_t, std::greater<>> first_user_of_table;
  bool follows_epilogue = false;
  for (const x86::Operation& operation :
       x86::decode_range(callees_.file(), function.start, function.end)) {
    const x86::Address address = operation.operand.value_or(x86::Address());
    if (address.base == x86::kNone && address.scale == 8) table = address;
    if (operation.effect == Effect::compute && address.is_fixed()) {
      constants[operation.reg] = address.displacement;
    } else if (operation.effect == Effect::compute && address.index != x86::kNone) {
      table = {.scale = 4, .displacement = constants[address.index]};
    }
    const bool is_tail_call = operation.effect == Effect::indirect_jump && follows_epilogue;
    follows_epilogue = operation.writes(x86::kRsp) && operation.effect != Effect::exit;
    if (operation.effect < Effect::call && operation.effect != Effect::padding) continue;
    Transfer& transfer = transfers.emplace_back(Transfer{operation, {}, std::exchange(table, {})});
    if (operation.is_direct_jump()) transfer.targets = {operation.destination};
    if (is_tail_call) transfer.effect = Effect::exit;
    if (transfer.effect != Effect::indirect_jump) continue;
    // Jumps that share a table, or whose table is unknown, all pass through the first of them. That
    // makes one loop of an interpreter in which each handler dispatches the next.
    const auto [first, is_first] =
        first_user_of_table.try_emplace(transfer.table.displacement, transfers.size() - 1);
    if (!is_first) transfer.targets = {transfers[first->second].start};
  }
  // The code does not always show a table's size, but a table ends before the next one.
  uint64_t end = UINT64_MAX;
  for (const auto& [start, user] : first_user_of_table) {
    if (start > 0) read_jump_table(transfers[user], function, end);
    end = start;
  }
  return transfers;
}

/// Stops at an entry that leads neither into the function nor into one other, its cold part.
void ControlFlow::read_jump_table(Transfer& jump, const Symbol& function, uint64_t end) const {
  const uint64_t start = jump.table.displacement;
  const size_t size = jump.table.scale;
  const std::string_view table = callees_.file().bytes_at(start).substr(0, end - start);
  const Symbol* other = nullptr;
  for (size_t at = 0; at + size <= table.size(); at += size) {
    const uint64_t target =
        size == 8 ? load<uint64_t>(&table[at]) : start + load<int32_t>(&table[at]);
    if (!function.holds(target) && other == nullptr) other = function_at(target);
    if (!function.holds(target) && (other == nullptr || !other->holds(target))) break;
    jump.targets.push_back(target);
  }
}

bool ControlFlow::jumps_into(const Symbol& function, uint64_t start, uint64_t end) {
  return std::ranges::any_of(transfers_in(function), [&](const Transfer& transfer) {
    return std::ranges::any_of(transfer.targets,
                               [&](uint64_t it) { return it >= start && it < end; });
  });
}

/// The part that has the entry comes first. Two parts jump to each other, and unlike tail calls not
/// only to each other's start.
std::vector<const Symbol*> ControlFlow::parts_of(const Symbol& function) {
  for (const Transfer& transfer : transfers_in(function)) {
    for (const uint64_t target : transfer.targets) {
      const Symbol* other = function.holds(target) ? nullptr : function_at(target);
      if (other == nullptr) continue;
      if (!jumps_into(*other, function.start + (target == other->start ? 1 : 0), function.end)) {
        continue;
      }
      const bool is_cold = jumps_into(*other, function.start, function.start + 1);
      return {is_cold ? other : &function, is_cold ? &function : other};
    }
  }
  return {&function};
}

bool ControlFlow::never_returns(const x86::Operation& call) {
  if (call.destination == 0) return is_noreturn_import(callees_.name_of_callee(call));
  const auto [entry, is_new] = never_returns_.try_emplace(call.destination);
  if (!is_new) return entry->second;
  const Symbol* callee = function_at(call.destination);
  const auto may_leave = [&](const Transfer& it) {
    return it.effect == Effect::exit || it.effect == Effect::indirect_jump ||
           (it.is_direct_jump() && !callee->holds(it.destination));
  };
  return entry->second = (callee != nullptr && !transfers_in(*callee).empty() &&
                          std::ranges::none_of(transfers_in(*callee), may_leave)) ||
                         is_noreturn_import(callees_.name_of_callee(call));
}

BlockGraph ControlFlow::graph_of(const Symbol& function) {
  const std::vector<const Symbol*> parts = parts_of(function);
  const auto is_inside = [&](uint64_t at) {
    return parts[0]->holds(at) || parts.back()->holds(at);
  };
  std::set<uint64_t> starts{parts[0]->start, parts.back()->start};
  for (const Symbol* part : parts) {
    for (const Transfer& transfer : transfers_in(*part)) {
      starts.insert(transfer.end);
      starts.insert(transfer.targets.begin(), transfer.targets.end());
    }
  }
  BlockGraph graph;
  for (const uint64_t start : starts) {
    if (!is_inside(start)) continue;
    const bool is_first = start == parts[0]->start || start == parts.back()->start;
    if (!is_first) graph.blocks.back().successors = {graph.blocks.size()};
    graph.blocks.push_back({start});
  }
  graph.entry = graph.block_at(parts[0]->start);
  for (const Symbol* part : parts) {
    for (const Transfer& transfer : transfers_in(*part)) {
      const size_t index = graph.block_at(transfer.start);
      BasicBlock& block = graph.blocks[index];
      block.is_padding = transfer.effect == Effect::padding && block.start == transfer.start;
      if (!transfer.falls_through() ||
          (transfer.effect == Effect::call && never_returns(transfer))) {
        block.successors.clear();
      }
      for (const uint64_t target : transfer.targets) {
        if (is_inside(target)) block.successors.push_back(graph.block_at(target));
      }
      if (transfer.effect == Effect::indirect_jump && transfer.targets.empty())
        graph.dispatcher = index;
    }
  }
  return graph;
}

}  // namespace refprof
