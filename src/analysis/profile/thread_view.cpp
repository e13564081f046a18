// Reads the heat by thread out of the signatures, where a profile keeps it.
#include "analysis/profile/thread_view.h"

#include "base/error.h"

namespace refprof {

std::vector<ThreadSummary> summarize_threads(const Profile& profile) {
  if (profile.signatures.empty() || profile.signatures.front().threads.empty()) return {};
  std::vector<ThreadSummary> threads;
  for (const uint64_t references : profile.runs.front().references) {
    threads.push_back({static_cast<uint32_t>(threads.size()), references});
  }
  std::vector<uint64_t> most(threads.size());
  for (uint32_t index = 0; index < profile.signatures.size(); ++index) {
    for (const auto& [thread, heat] : profile.signatures[index].threads) {
      threads[thread].hot_heat += heat;
      if (heat > most[thread]) threads[thread].hottest_signature = index;
      most[thread] = std::max(most[thread], heat);
    }
  }
  std::erase_if(threads, [](const ThreadSummary& it) { return it.references == 0; });
  std::ranges::stable_sort(threads, std::greater(), &ThreadSummary::references);
  return threads;
}

std::vector<std::pair<uint32_t, uint64_t>> signatures_of_thread(const Profile& profile,
                                                                uint64_t thread) {
  if (profile.runs.size() > 1) fail("a merged profile does not keep threads apart");
  const std::vector<uint64_t>& references = profile.runs.front().references;
  if (thread >= references.size() || references[thread] == 0) {
    fail("thread {} made no references; threads are numbered from 0, and the run had {}", thread,
         references.size());
  }
  std::vector<std::pair<uint32_t, uint64_t>> found;
  for (uint32_t index = 0; index < profile.signatures.size(); ++index) {
    const Signature& signature = profile.signatures[index];
    if (profile.threads() == 1) {
      found.emplace_back(index, static_cast<uint64_t>(signature.heat));
    } else if (signature.threads.empty()) {
      fail("it does not keep threads apart; record or analyze again with --thread {}", thread);
    }
    for (const ThreadHeat& share : signature.threads) {
      if (share.thread == thread) found.emplace_back(index, share.heat);
    }
  }
  std::ranges::stable_sort(found, std::greater(), &std::pair<uint32_t, uint64_t>::second);
  return found;
}

}  // namespace refprof
