// Splits contexts by their callers for as long as one call hides several types.
#include "features/tune/call_groups.h"

#include <map>

#include "abi/contract.h"
#include "program/code/preloading.h"

namespace refprof {

namespace {

/// A context of one run, with the calls that the library could check.
struct Checkable {
  size_t run;
  ContextId context;
  const AllocationContext* counts;
  std::vector<PlanCall> calls;
};

std::vector<PlanCall> checkable_calls(const AllocationContext& context, const CodeMap& code,
                                      std::vector<PlanModule>& modules) {
  std::vector<PlanCall> calls;
  const size_t known = std::max<size_t>(context.stack_offsets.size(), 1);
  while (calls.size() < std::min({context.calls.size(), known, pools::kMaxContextCalls})) {
    const Pc& pc = code.pcs()[context.calls[calls.size()]];
    const Module& module = code.modules()[pc.module];
    const uint64_t stack_offset = calls.empty() ? 0 : context.stack_offsets[calls.size()];
    if (module.identity.empty() || module.is_dynamic_loader()) break;
    if (stack_offset > pools::kMaxStackOffset) break;
    const uint32_t index =
        index_or_append(modules, {module.path, module.identity}, &PlanModule::identity);
    calls.push_back({index, pc.offset + 1, static_cast<uint32_t>(stack_offset)});
  }
  return calls;
}

struct Gathered {
  CallGroup group;
  std::vector<const Checkable*> members;
};

/// The contexts agree in their first `depth` calls.
void gather(const std::vector<const Checkable*>& contexts, size_t depth,
            std::vector<Gathered>& out) {
  const Checkable& busiest = **std::ranges::max_element(
      contexts, {}, [](const Checkable* it) { return it->counts->allocations; });
  CallGroup group{.calls = busiest.calls, .run = busiest.run, .context = busiest.context};
  group.calls.resize(depth);
  std::map<std::tuple<uint32_t, uint64_t, uint32_t>, std::vector<const Checkable*>> by_caller;

  for (const Checkable* context : contexts) {
    group.allocations += context->counts->allocations;
    group.least_bytes = std::min(group.least_bytes, context->counts->least_bytes);
    group.most_bytes = std::max(group.most_bytes, context->counts->most_bytes);
    if (context->calls.size() == depth) continue;
    const PlanCall& call = context->calls[depth];
    by_caller[{call.module, call.return_offset, call.stack_offset}].push_back(context);
  }
  const bool can_split =
      std::ranges::all_of(contexts, [&](auto* it) { return it->calls.size() > depth; });
  // Sizes that vary within each context, as those of strings do, say nothing of a wrapper.
  const bool hides_a_type =
      group.least_bytes != group.most_bytes && std::ranges::any_of(contexts, [&](auto* it) {
        return it->counts->least_bytes == it->counts->most_bytes &&
               it->counts->allocations * 20 >= group.allocations;
      });
  if (depth == 0 || (can_split && hides_a_type)) {
    for (const auto& [caller, members] : by_caller) gather(members, depth + 1, out);
  } else if (group.least_bytes <= pools::kMaxPooledBytes) {
    out.push_back({group, contexts});
  }
}

}  // namespace

CallGroups group_calls(std::span<const RunFacts* const> runs) {
  const Module& program = program_of(runs.front()->code.modules());
  CallGroups result{.modules = {{program.path, program.identity}}};
  std::vector<Checkable> contexts;
  PrivateCalls private_calls;
  for (size_t run = 0; run < runs.size(); ++run) {
    const std::vector<AllocationContext>& own = runs[run]->objects.contexts();
    result.group_of_context.emplace_back(own.size(), kNoGroup);
    for (const ContextId context : ids_below<ContextId>(own.size())) {
      // Its sizes are not known if none of its blocks was kept.
      if (own[context].least_bytes > own[context].most_bytes || own[context].in_pool) continue;
      if (private_calls.include(own[context], runs[run]->code)) {
        result.private_allocations += own[context].allocations;
        continue;
      }
      contexts.push_back({run, context, &own[context],
                          checkable_calls(own[context], runs[run]->code, result.modules)});
    }
  }
  const auto all = mapped(contexts, [](const Checkable& context) { return &context; });
  std::vector<Gathered> gathered;
  if (!all.empty()) gather(all, 0, gathered);

  std::ranges::stable_sort(gathered, std::greater(),
                           [](const Gathered& it) { return it.group.allocations; });
  for (const auto& [group, members] : gathered) {
    for (const Checkable* member : members) {
      result.group_of_context[member->run][member->context] = next_id<GroupId>(result.groups);
    }
    result.groups.push_back(group);
  }
  return result;
}

}  // namespace refprof
