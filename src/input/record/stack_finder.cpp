// A stack reaches down to the start of the block, variable or mapping that holds it.
#include "input/record/stack_finder.h"

#include "program/symbols/elf_file.h"

namespace refprof {
namespace {

/// A larger block or mapping is taken for an arena, of which only a little is a coroutine's stack.
constexpr uint64_t kLargestCoroutineBytes = 1 << 20;
constexpr uint64_t kArenaStackBytes = 8 << 10;

/// 0 if there is none.
uint64_t start_of_variable(const ModuleLoad& module, uint64_t address) {
  const std::optional<ElfFile> file = ElfFile::open(module.path);
  if (!file) return 0;
  for (const ElfSymbol& symbol : file->symbols({SHT_SYMTAB, SHT_DYNSYM})) {
    const uint64_t start = module.bias + symbol.st_value;
    if (GELF_ST_TYPE(symbol.st_info) == STT_OBJECT && address - start < symbol.st_size)
      return start;
  }
  return 0;
}

}  // namespace

void StackFinder::on_free(uint64_t start) {
  if (large_starts_.erase(start) == 0) return;
  const auto block = large_blocks_.find(start);
  forget(start, block->second - start);
  large_blocks_.erase(block);
}

void StackFinder::add(uint64_t start, uint64_t size_bytes) {
  const auto same = stacks_.find(start + size_bytes);
  if (size_bytes == 0 || (same != stacks_.end() && same->second == start)) return;
  forget(start, size_bytes);
  stacks_[start + size_bytes] = start;
  sink_.on_event(StackBegin{start, size_bytes});
}

void StackFinder::on_move(uint64_t stack_pointer) {
  if (!is_known(stack_pointer - 1)) add_below(stack_pointer, kLargestCoroutineBytes);
}

void StackFinder::on_found(uint64_t stack_pointer) {
  if (is_known(stack_pointer - 1)) return;
  const auto block = large_blocks_.lower_bound(stack_pointer);
  if (block != large_blocks_.end() && stack_pointer < block->second &&
      block->second - block->first <= kLargestCoroutineBytes) {
    add(block->first, block->second - block->first);
  }
}

void StackFinder::forget(uint64_t start, uint64_t size_bytes) {
  for (auto it = stacks_.upper_bound(start); it != stacks_.end() && it->second < start + size_bytes;
       it = stacks_.erase(it)) {
    sink_.on_event(StackEnd{it->second});
  }
}

bool StackFinder::is_known(uint64_t address) const {
  const auto stack = stacks_.upper_bound(address);
  return stack != stacks_.end() && stack->second <= address;
}

void StackFinder::add_below(uint64_t stack_pointer, uint64_t largest_bytes) {
  uint64_t start = start_of_holder(stack_pointer - 1);
  if (start == 0) return;
  if (stack_pointer - start > largest_bytes) start = stack_pointer - kArenaStackBytes;
  if (auto below = stacks_.lower_bound(stack_pointer); below != stacks_.begin())
    start = std::max(start, (--below)->first);
  add(start, stack_pointer - start);
}

uint64_t StackFinder::start_of_holder(uint64_t address) const {
  const auto block = large_blocks_.lower_bound(address);
  if (block != large_blocks_.end() && address < block->second) return block->first;
  const auto module = modules_.lower_bound(address);
  if (module != modules_.end() && address - module->first < module->second.size_bytes) {
    if (const uint64_t start = start_of_variable(module->second, address)) return start;
  }
  return mapped_.start_of(address);
}

}  // namespace refprof
