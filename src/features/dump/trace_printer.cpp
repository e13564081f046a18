#include "features/dump/trace_printer.h"

#include "features/show/json.h"
#include "features/show/words.h"

namespace refprof {

TracePrinter::TracePrinter(TraceStyle style, const RunFacts& facts, File& out)
    : style_(style), facts_(facts), out_(out) {
  text_ = style == TraceStyle::csv    ? "op,addr,size,pc,thread\n"
          : style == TraceStyle::json ? "["
                                      : "thread op        address  size  pc  object\n";
}

void TracePrinter::on_references(uint32_t thread, std::span<const Reference> references) {
  started_ = true;
  for (const Reference& reference : references) {
    print({reference.is_store ? 'W' : 'R', reference.address, reference.size_bytes,
           pc_of(reference.element), thread, object_of(reference.element)});
  }
}

void TracePrinter::on_allocation(uint32_t thread, const HeapBlock& block) {
  live_[block.object] = {block.start, ++allocations_};
  const uint32_t context = facts_.objects.place_of(block.object).owner;
  const std::vector<PcId>& calls = facts_.objects.contexts()[context].calls;
  print({'A', block.start, block.size_bytes,
         calls.empty() ? std::nullopt : std::optional(calls.front()), thread, block.object});
}

void TracePrinter::on_free(uint32_t thread, const HeapBlock& block) {
  print({'F', block.start, block.size_bytes, std::nullopt, thread, block.object});
  live_.erase(block.object);
}

std::string TracePrinter::describe_object(ObjectId object) const {
  const ObjectPlace place = facts_.objects.place_of(object);
  if (const auto block = live_.find(object); block != live_.end()) {
    return fmt::format("heap {:#x} #{}", block->second.start, block->second.counter);
  }
  if (place.kind == RegionKind::module) {
    return "global " + describe(facts_.code.modules(), {place.owner, place.address});
  }
  return place.kind == RegionKind::stack ? "stack" : "other";
}

void TracePrinter::print(const Row& row) {
  constexpr size_t kFlushBytes = 1 << 16;
  if (!started_) return;
  const CodeMap& code = facts_.code;
  if (style_ == TraceStyle::csv) {
    fmt::format_to(std::back_inserter(text_), "{},{:#x},{},{},{}\n", row.op, row.address,
                   row.size_bytes, row.pc ? hex(code.address_of(*row.pc)) : "", row.thread);
  } else {
    const std::string pc = row.pc ? describe(code.modules(), code.pcs()[*row.pc]) : "-";
    if (style_ == TraceStyle::text) {
      add_line(text_, "{:6}  {} {:#14x} {:5}  {}  {}", row.thread, row.op, row.address,
               row.size_bytes, pc, describe_object(row.object));
    } else {
      const Json json{{"thread", row.thread},
                      {"op", std::string(1, row.op)},
                      {"address", hex(row.address)},
                      {"size", row.size_bytes},
                      {"pc", row.pc ? Json(pc) : Json()},
                      {"object", describe_object(row.object)}};
      text_ += rows_++ == 0 ? "\n" : ",\n";
      text_ += json_line(json);
    }
  }
  if (text_.size() >= kFlushBytes) out_.write(std::exchange(text_, {}));
}

void TracePrinter::finish() { out_.write(style_ == TraceStyle::json ? text_ + "\n]\n" : text_); }

}  // namespace refprof
