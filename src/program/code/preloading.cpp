// Applies the rules of the preloaded library itself to the files of a recorded run.
#include "program/code/preloading.h"

#include <algorithm>
#include <set>

#include "abi/block_calls.h"
#include "abi/obstacles.h"
#include "program/symbols/elf_file.h"

namespace refprof {
namespace {

/// A module's dynamic symbols, in the form that pools::find_unfollowed_call takes.
struct ModuleInterface {
  std::string file_name;
  ElfFile file;
  std::set<std::string_view> imported = file.imports();
  std::set<std::string_view> exported = file.exports();

  const char* name() const { return file_name.c_str(); }
  bool defines(std::string_view symbol) const { return exported.contains(symbol); }
  bool imports(std::string_view symbol) const { return imported.contains(symbol); }
  template <typename Test>
  void find_function(Test test) const {
    for (const ElfSymbol& symbol : file.symbols({SHT_DYNSYM})) {
      if (pools::is_defined_function(symbol) && test(symbol.name.data())) return;
    }
  }
};

std::vector<ModuleInterface> interfaces_of(const std::vector<Module>& modules) {
  std::vector<ModuleInterface> interfaces;
  for (const Module& module : modules) {
    if (auto file = ElfFile::open_build(module.path, module.identity))
      interfaces.push_back({module.file_name(), *std::move(file)});
  }
  return interfaces;
}

}  // namespace

std::optional<std::string> why_library_cannot_load(const std::vector<Module>& modules) {
  const auto [path, identity] = program_of(modules);
  if (identity.empty()) return "the trace names no program";
  // Every module is checked, as program_of may mistake another C library's loader for the program.
  for (const Module& module : modules) {
    const auto obstacle = pools::Obstacle::find(module.path.c_str(), "");
    if (!obstacle || obstacle->ignores_preloads()) continue;
    if (read_elf_image(module.path).value_or(ElfImage()).has_interpreter) {
      return obstacle->describe(module.path.c_str()).data();
    }
  }
  if (std::ranges::none_of(modules, &Module::is_dynamic_loader)) {
    return path +
           " is statically linked, so no allocator can be preloaded into it; link it dynamically";
  }
  if (const std::optional<ElfFile> file = ElfFile::open(path);
      file && file->exports().contains("malloc")) {
    return path +
           " has a malloc of its own, which a preloaded library cannot replace; link its allocator "
           "as a shared library";
  }
  return std::nullopt;
}

std::optional<std::string> why_no_preloading(const std::vector<Module>& modules) {
  const std::optional<std::string> cause = why_library_cannot_load(modules);
  return cause ? cause : why_pools_stay_off(modules);
}

std::optional<std::string> why_pools_stay_off(const std::vector<Module>& modules) {
  const Module program = program_of(modules);
  if (const auto obstacle = pools::Obstacle::find(program.path.c_str(), "")) {
    // The other obstacles are for why_library_cannot_load.
    if (obstacle->kind() != pools::Obstacle::Kind::sanitizer) return std::nullopt;
    return obstacle->describe(program.path.c_str()).data();
  }
  // A program with its own malloc is refused by why_library_cannot_load instead.
  const std::vector<ModuleInterface> own = interfaces_of({program});
  if (!own.empty() && own.front().defines("malloc")) return std::nullopt;
  const std::vector<ModuleInterface> interfaces = interfaces_of(modules);
  const std::optional<pools::UnfollowedCall> call = pools::find_unfollowed_call(interfaces);
  return call ? std::optional<std::string>(call->describe().data()) : std::nullopt;
}

bool has_sanitizer(const std::vector<Module>& modules) {
  const auto obstacle = pools::Obstacle::find(program_of(modules).path.c_str(), "");
  return obstacle && obstacle->kind() == pools::Obstacle::Kind::sanitizer;
}

bool may_filter_calls(const std::vector<Module>& modules) {
  return std::ranges::any_of(interfaces_of(modules),
                             [](const ModuleInterface& it) { return pools::may_filter_calls(it); });
}

bool has_other_allocator(const std::vector<Module>& modules) {
  return std::ranges::any_of(interfaces_of(modules), [](const ModuleInterface& it) {
    return it.defines("malloc") && !it.defines("gnu_get_libc_version");
  });
}

bool PrivateCalls::include(const AllocationContext& context, const CodeMap& code) {
  if (context.by_private_call) return true;
  if (context.calls.empty()) return false;
  // The recorder cannot tell `malloc` from an alias such as `mi_malloc`, but the call's code can.
  const Pc& pc = code.pcs()[context.calls.front()];
  const Module& module = code.modules()[pc.module];
  const auto [known, is_first] = is_private_.try_emplace({module.identity, pc.offset});
  if (!is_first) return known->second;
  const auto [entry, is_new] = by_identity_.try_emplace(module.identity);
  std::optional<Callees>& callees = entry->second;
  if (is_new) {
    if (auto file = ElfFile::open_build(module.path, module.identity))
      callees.emplace(*std::move(file));
  }
  known->second = callees && callees->allocates_past_pools(pc.offset + 1);
  return known->second;
}

}  // namespace refprof
