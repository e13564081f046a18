#include "program/code/preloading.h"

#include <algorithm>
#include <set>

#include "abi/block_calls.h"
#include "abi/obstacles.h"
#include "program/symbols/elf_file.h"
#include "program/symbols/elf_image.h"

namespace refprof {
namespace {

/// A module's dynamic symbols, for pools::find_unfollowed_call.
class ModuleInterface {
 public:
  ModuleInterface(std::string name, const ElfFile& file) : name_(std::move(name)) {
    for (const std::string_view symbol : file.imports()) imports_.emplace(symbol);
    for (const std::string_view symbol : file.exports()) exports_.emplace(symbol);
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(file.get(), section)) != nullptr;) {
      GElf_Shdr header;
      if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNSYM) continue;
      GElf_Sym symbol;
      for (int index = 0; gelf_getsym(elf_getdata(section, nullptr), index, &symbol); ++index) {
        const char* text = elf_strptr(file.get(), header.sh_link, symbol.st_name);
        if (text != nullptr && pools::is_defined_function(symbol)) functions_.emplace_back(text);
      }
    }
  }

  const char* name() const { return name_.c_str(); }
  bool defines(std::string_view symbol) const { return exports_.contains(symbol); }
  bool imports(std::string_view symbol) const { return imports_.contains(symbol); }
  template <typename Test>
  void find_function(Test test) const {
    for (const std::string& function : functions_) {
      if (test(function.c_str())) return;
    }
  }

 private:
  std::string name_;
  std::set<std::string, std::less<>> imports_;
  std::set<std::string, std::less<>> exports_;
  std::vector<std::string> functions_;
};

}  // namespace

std::optional<std::string> why_no_preloading(const std::vector<Module>& modules) {
  const auto [path, identity] = program_of(modules);
  if (identity.empty()) return "the trace names no program";
  // Under another C library, the program cannot be told from the loader by its name.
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
      file && std::ranges::count(file->exports(), "malloc") > 0) {
    return path +
           " has a malloc of its own, which a preloaded library cannot replace; link its allocator "
           "as a shared library";
  }
  return why_pools_stay_off(modules);
}

std::optional<std::string> why_pools_stay_off(const std::vector<Module>& modules) {
  const Module program = program_of(modules);
  if (const auto obstacle = pools::Obstacle::find(program.path.c_str(), "");
      obstacle && obstacle->kind() == pools::Obstacle::Kind::sanitizer) {
    return obstacle->describe(program.path.c_str()).data();
  }
  std::vector<ModuleInterface> interfaces;
  for (const Module& module : modules) {
    const std::optional<ElfFile> file = ElfFile::open(module.path);
    if (!file || file->identity() != module.identity) continue;
    interfaces.emplace_back(module.file_name(), *file);
    // Nothing can be preloaded into it, which is another matter.
    if (module == program && interfaces.back().defines("malloc")) return std::nullopt;
  }
  const std::optional<pools::UnfollowedCall> call = pools::find_unfollowed_call(interfaces);
  return call ? std::optional<std::string>(call->describe().data()) : std::nullopt;
}

bool PrivateCalls::include(const AllocationContext& context, const CodeMap& code) {
  if (context.by_private_call) return true;
  if (context.calls.empty()) return false;
  // The recorder cannot tell if the function is `malloc` under another name, as `mi_malloc` is.
  const Pc& pc = code.pcs()[context.calls.front()];
  const Module& module = code.modules()[pc.module];
  const auto [entry, is_new] = by_identity_.try_emplace(module.identity);
  std::optional<Callees>& callees = entry->second;
  if (is_new) {
    std::optional<ElfFile> file = ElfFile::open(module.path);
    if (file && file->identity() == module.identity) callees.emplace(*std::move(file));
  }
  return callees && callees->allocates_past_pools(pc.offset + 1);
}

}  // namespace refprof
