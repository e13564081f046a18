// Decodes each function once, into instructions that know their blocks and their predecessors.
#include "program/code/loop_code.h"

namespace refprof {

namespace {

/// A bit for each general register, one for all vector registers, and the rest for stack slots.
using Holders = uint64_t;
constexpr Holders kVectorHolder = Holders{1} << x86::kRegisters;
/// rcx, rdx, rsi, rdi, r8 and r9.
constexpr Holders kArgumentHolders = 0b11'1100'0110;

Holders holder_of(x86::Register reg) { return reg == x86::kNone ? 0 : Holders{1} << reg; }

/// Follows the values that make an address backwards through single instructions.
class BackwardFlow {
 public:
  explicit BackwardFlow(bool has_frame_pointer) : has_frame_pointer_(has_frame_pointer) {}

  /// What is needed before the operation, if `needed` is needed after it.
  Holders before(const x86::Operation& operation, Holders needed) {
    const Holders slot = operation.operand ? slot_at(*operation.operand) : 0;
    const Holders written = operation.written | (operation.writes_memory ? slot : 0);
    if ((needed & (written | (operation.writes_vector ? kVectorHolder : 0))) == 0) return needed;
    needed &= ~written;
    if (operation.effect == x86::Effect::call) {
      sources.has_unknown = true;
      return needed;
    }
    if (operation.reads_memory && operation.operand && slot == 0)
      sources.loads.push_back(operation.start);
    return needed | operation.read | (operation.reads_vector ? kVectorHolder : 0) |
           (operation.reads_memory ? slot : 0);
  }

  AddressSources sources;

 private:
  /// 0 unless the address is that of a variable in the stack frame.
  Holders slot_at(const x86::Address& address) {
    const bool is_in_frame =
        address.base == x86::kRsp || (has_frame_pointer_ && address.base == x86::kRbp);
    if (!is_in_frame || address.index != x86::kNone) return 0;
    constexpr uint32_t kSlots = 63 - x86::kRegisters;
    return kVectorHolder << (1 + index_or_append(slots_, address.displacement) % kSlots);
  }

  bool has_frame_pointer_;
  std::vector<int64_t> slots_;
};

bool sets_frame_pointer(const x86::Operation& operation) {
  return operation.effect == x86::Effect::compute && operation.reg == x86::kRbp &&
         operation.read == holder_of(x86::kRsp);
}

}  // namespace

LoopCode::Function LoopCode::read_function(ControlFlow& flow, const Symbol& symbol) {
  Function function{.graph = flow.graph_of(symbol),
                    .operations = x86::decode_range(flow.file(), symbol.start, symbol.end)};
  function.nest = nest_of_loops(function.graph);
  const std::vector<BasicBlock>& blocks = function.graph.blocks;
  function.predecessors.resize(function.operations.size());
  std::map<size_t, std::pair<size_t, size_t>> first_and_last;
  for (size_t at = 0; at < function.operations.size(); ++at) {
    const size_t block = function.graph.block_at(function.operations[at].start);
    function.blocks.push_back(block);
    const auto [ends, is_first] = first_and_last.try_emplace(block, at, at);
    if (!is_first) function.predecessors[at].push_back(std::exchange(ends->second.second, at));
  }
  for (const auto& [block, ends] : first_and_last) {
    for (const size_t next : blocks[block].successors) {
      if (const auto found = first_and_last.find(next); found != first_and_last.end())
        function.predecessors[found->second.first].push_back(ends.second);
    }
  }
  return function;
}

ControlFlow* LoopCode::flow_of(uint32_t module) {
  const auto [flow, is_new] = flows_.try_emplace(module);
  if (is_new) {
    const auto& [path, identity] = modules_[module];
    if (std::optional<ElfFile> file = ElfFile::open_build(path, identity))
      flow->second = std::make_unique<ControlFlow>(*std::move(file));
  }
  return flow->second.get();
}

LoopCode::Place LoopCode::place_of(const Pc& pc) {
  ControlFlow* flow = flow_of(pc.module);
  const Symbol* symbol = flow != nullptr ? flow->function_at(pc.offset) : nullptr;
  if (symbol == nullptr) return {};
  const auto [entry, is_unread] = functions_.try_emplace(symbol);
  if (is_unread) entry->second = read_function(*flow, *symbol);
  const std::vector<x86::Operation>& operations = entry->second.operations;
  const auto found = std::ranges::upper_bound(operations, pc.offset, {}, &x86::Operation::end);
  if (found == operations.end()) return {};
  return {&entry->second, static_cast<size_t>(found - operations.begin())};
}

std::optional<x86::Operation> LoopCode::operation_at(const Pc& pc) {
  const auto [function, at] = place_of(pc);
  return function != nullptr ? std::optional(function->operations[at]) : std::nullopt;
}

uint64_t LoopCode::loop_head_of(const Pc& pc) {
  const auto [function, own] = place_of(pc);
  if (function == nullptr) return 0;
  const std::optional<size_t>& header = function->nest.header_of[function->blocks[own]];
  return header ? function->graph.blocks[*header].start : 0;
}

std::vector<MachineLoop> LoopCode::loops_around(const Pc& pc) {
  const auto [function, own] = place_of(pc);
  if (function == nullptr) return {};
  const std::vector<std::vector<size_t>>& blocks_of = function->nest.blocks_of;
  std::vector<size_t> headers;
  for (size_t header = 0; header < blocks_of.size(); ++header) {
    if (std::ranges::count(blocks_of[header], function->blocks[own]) > 0) headers.push_back(header);
  }
  std::ranges::sort(headers, {}, [&](size_t header) { return blocks_of[header].size(); });
  std::vector<MachineLoop> loops;
  for (const size_t header : headers) {
    MachineLoop& loop = loops.emplace_back(MachineLoop{function->graph.blocks[header].start});
    std::vector<bool> is_inside(blocks_of.size());
    for (const size_t block : blocks_of[header]) is_inside[block] = true;
    for (size_t at = 0; at < function->operations.size(); ++at) {
      const x86::Operation& operation = function->operations[at];
      const size_t block = function->blocks[at];
      if (!is_inside[block]) continue;
      loop.has_prefetch |= operation.is_prefetch;
      const size_t turns = function->nest.header_of[block] == header ? 1 : MachineLoop::kInnerTurns;
      loop.instructions += operation.effect == x86::Effect::padding ? 0 : turns;
      const bool is_reference = operation.operand && operation.operand->base != x86::kRsp &&
                                (operation.reads_memory || operation.writes_memory) &&
                                operation.effect != x86::Effect::padding;
      loop.references += is_reference ? turns : 0;
      const bool decides =
          operation.effect == x86::Effect::branch &&
          std::ranges::any_of(function->graph.blocks[block].successors,
                              [&](size_t next) { return next == header || !is_inside[next]; });
      if (decides) loop.branches.push_back(operation.start);
    }
  }
  return loops;
}

std::vector<uint64_t> LoopCode::ran_before(const Pc& pc) {
  const auto [function, own] = place_of(pc);
  if (function == nullptr) return {};
  std::vector<uint64_t> addresses;
  for (const size_t last : function->predecessors[own]) {
    const bool looks_past = function->operations[last].is_direct_jump();
    for (const size_t at : looks_past ? function->predecessors[last] : std::vector{last})
      addresses.push_back(function->operations[at].start);
  }
  return addresses;
}

AddressSources LoopCode::sources_of_address(const Pc& pc) {
  const auto [function, own] = place_of(pc);
  if (function == nullptr) return {.has_unknown = true};
  const std::vector<x86::Operation>& operations = function->operations;
  const x86::Address address = operations[own].operand.value_or(x86::Address());
  BackwardFlow flow(std::ranges::any_of(operations, sets_frame_pointer));
  const bool is_in_loop = function->nest.header_of[function->blocks[own]].has_value();
  // For each operation, all that is needed before it.
  std::vector<Holders> needed(operations.size());
  const Holders index = address.index == x86::kRsp ? kVectorHolder : holder_of(address.index);
  for (std::vector<std::pair<size_t, Holders>> open{{own, holder_of(address.base) | index}};
       !open.empty();) {
    const auto [at, holders] = open.back();
    open.pop_back();
    const Holders added = holders & ~needed[at] & ~holder_of(x86::kRsp);
    if (added == 0) continue;
    needed[at] |= added;
    flow.sources.has_unknown |= at == 0 && !is_in_loop && (added & kArgumentHolders) != 0;
    for (const size_t last : function->predecessors[at])
      open.emplace_back(last, flow.before(operations[last], added));
  }
  flow.sources.loads = sorted_distinct(std::move(flow.sources.loads));
  return flow.sources;
}

const AddressSources& LoopCode::kept_sources(const Pc& pc) {
  const auto [known, is_new] = sources_.try_emplace({pc.module, pc.offset});
  if (is_new) known->second = sources_of_address(pc);
  return known->second;
}

bool LoopCode::follows_chain(const Pc& pc) {
  constexpr size_t kMostLoads = 32;
  const auto needs_itself = [&](uint64_t load) {
    std::vector<uint64_t> needed{load};
    for (size_t at = 0; at < std::min(needed.size(), kMostLoads); ++at) {
      for (const uint64_t source : kept_sources({pc.module, needed[at]}).loads) {
        if (index_or_append(needed, source) == 0) return true;
      }
    }
    return false;
  };
  const std::optional<x86::Operation> own = operation_at(pc);
  if (!own || !own->operand || !(own->reads_memory || own->is_prefetch)) return false;
  const AddressSources& sources = kept_sources(pc);
  if (loop_head_of(pc) != 0) return std::ranges::any_of(sources.loads, needs_itself);
  return own->operand->index == x86::kNone && (sources.has_unknown || !sources.loads.empty());
}

}  // namespace refprof
