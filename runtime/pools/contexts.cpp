// Builds the tree of calls from the lines of a plan.
#include "pools/contexts.h"

#include <span>
#include <utility>

#include "pools/core/pages.h"

namespace refprof::pools {

bool Contexts::make_room(size_t calls) {
  const size_t count = calls + 1;
  calls_ = static_cast<Call*>(map_pages(count * (sizeof(Call) + sizeof(Probe))));
  if (calls_ == nullptr) return false;
  probes_ = reinterpret_cast<Probe*>(calls_ + count);
  return true;
}

void Contexts::add(const PlanLine& context, uint16_t pool) {
  Call* call = &call_for(0, context.calls[0]);
  for (const PlanCall& outer : std::span(context.calls).subspan(1, context.call_count - 1)) {
    call = &call_for(probe_for(*call, outer.stack_offset), outer);
  }
  if (call->length != 0) return;
  call->pool = pool;
  call->length = static_cast<uint8_t>(context.call_count);
  call->owner_hint = context.owner_hint;
}

Contexts::Index Contexts::probe_for(Call& inner, uint32_t stack_offset) {
  const auto word = static_cast<uint16_t>(stack_offset / sizeof(Word));
  for (Index at = inner.probes; at != 0; at = probes_[at].next) {
    if (probes_[at].stack_word == word) return at;
  }
  probes_[++probe_count_] = {word, inner.probes};
  return inner.probes = probe_count_;
}

Contexts::Call& Contexts::call_for(Index probe, const PlanCall& planned) {
  Index& bucket = buckets_[bucket_of(probe, planned.return_offset)];
  for (Index at = bucket; at != 0; at = calls_[at].next) {
    Call& call = calls_[at];
    if (call.probe == probe && call.module == planned.module &&
        call.offset == planned.return_offset) {
      return call;
    }
  }
  const Index next = std::exchange(bucket, ++call_count_);
  return calls_[call_count_] = {.offset = planned.return_offset,
                                .module = static_cast<uint16_t>(planned.module),
                                .probe = probe,
                                .next = next};
}

}  // namespace refprof::pools
