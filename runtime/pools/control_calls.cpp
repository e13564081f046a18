// Answers a query about pooled blocks by asking jemalloc about native blocks of the same sizes.
#include "pools/control_calls.h"

#include <cerrno>
#include <cstring>
#include <tuple>

#include "pools/loaded_module.h"
#include "pools/next_allocator.h"

namespace refprof::pools {
namespace {

/// The input of these controls is an array of blocks. Other controls may keep a pointer, so they
/// must get the real one.
constexpr std::array kBlockQueries{"arenas.lookup", "experimental.utilization.query",
                                   "experimental.utilization.batch_query"};

bool names_block_query(const char* name) {
  return std::ranges::any_of(kBlockQueries, [&](auto* it) { return std::strcmp(name, it) == 0; });
}

/// A MIB is a control's name as numbers, which only the allocator can translate.
bool numbers_block_query(const BlockCall& call, std::span<const size_t> mib) {
  const LoadedModule allocator(*module_holding(reinterpret_cast<void*>(call.function)));
  const Elf64_Sym* symbol = allocator.definition("mallctlnametomib");
  if (symbol == nullptr) return false;
  const auto translate =
      reinterpret_cast<int (*)(const char*, size_t*, size_t*)>(allocator.address_of(*symbol));
  return std::ranges::any_of(kBlockQueries, [&](const char* name) {
    std::array<size_t, 3> known{};
    size_t count = known.size();
    return translate(name, known.data(), &count) == 0 &&
           std::ranges::equal(mib, std::span(known.data(), count));
  });
}

}  // namespace

Word call_control(const BlockCall& call, std::array<Word, 6> arguments) {
  const auto* input = static_cast<const Word*>(as_pointer(arguments[call.argument]));
  const size_t input_bytes = input != nullptr ? arguments[call.argument + 1] : 0;
  const std::span blocks(input, input_bytes / sizeof(Word));
  const auto is_block_query = [&] {
    const void* name = as_pointer(arguments[0]);
    return call.use == BlockUse::control_by_name
               ? names_block_query(static_cast<const char*>(name))
               : numbers_block_query(call, {static_cast<const size_t*>(name), arguments[1]});
  };
  if (blocks.empty() || !is_block_query() || std::ranges::none_of(blocks, is_pooled)) {
    return std::apply(call.function, arguments);
  }
  // This is jemalloc's error for a lack of memory.
  Word result = EAGAIN;
  auto* const natives = static_cast<Word*>(as_pointer(call_next(k_malloc, input_bytes)));
  if (natives == nullptr) return result;
  size_t count = 0;
  for (const Word block : blocks) {
    natives[count] =
        is_pooled(block) ? call_next(k_malloc, heap.usable_size(as_pointer(block))) : block;
    if (natives[count] == 0 && block != 0) break;
    ++count;
  }
  arguments[call.argument] = as_word(natives);
  if (count == blocks.size()) result = std::apply(call.function, arguments);
  for (size_t i = 0; i < count; ++i) {
    if (natives[i] != blocks[i]) call_next(k_free, natives[i]);
  }
  call_next(k_free, as_word(natives));
  return result;
}

}  // namespace refprof::pools
