// Turns run-time code addresses into PCs: a module and an offset, which are the same in every run.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <map>
#include <string>
#include <vector>

#include "input/trace/event.h"
#include "program/objects/reference.h"

namespace refprof {

struct Module {
  std::string path;
  /// The build-id in hex, else a hash of the file. Both are empty for code outside any file.
  std::string identity;

  std::string file_name() const { return path.substr(path.rfind('/') + 1); }
  bool is_dynamic_loader() const {
    const std::string name = file_name();
    return name.starts_with("ld-linux") || name.starts_with("ld-musl") || name.starts_with("ld-2.");
  }
  bool operator==(const Module&) const = default;
};

/// The executable among a run's modules, or a module without an identity if there is none.
Module program_of(const std::vector<Module>& modules);

/// The place of an instruction.
struct Pc {
  uint32_t module = 0;
  /// The ELF virtual address, as `addr2line` and `objdump` take it.
  uint64_t offset = 0;
  bool operator==(const Pc&) const = default;
};

class CodeMap {
 public:
  /// Returns the module's index, which a file keeps when it is loaded again.
  uint32_t load(const ModuleLoad& load);
  void unload(uint64_t start) { loaded_.erase(start); }
  /// Numbers an instruction that may never run. It gets no name until it is used.
  PcId reserve(uint64_t address);
  void use(PcId pc) {
    if (!is_used_[pc]) used_.push_back(pc);
    is_used_[pc] = true;
  }
  PcId intern(uint64_t address) {
    const PcId pc = reserve(address);
    use(pc);
    return pc;
  }

  /// Module 0 stands for code outside any file, whose offsets are its addresses.
  const std::vector<Module>& modules() const { return modules_; }
  /// See ModuleLoad.
  uint64_t file_bytes(size_t module) const { return file_bytes_[module]; }
  const std::vector<Pc>& pcs() const { return pcs_; }
  /// In the order of their first use.
  const std::vector<PcId>& used() const { return used_; }
  /// The instruction's run-time address when it was first seen.
  uint64_t address_of(PcId pc) const { return addresses_[pc]; }

 private:
  struct Mapping {
    uint64_t size_bytes;
    uint64_t bias;
    uint32_t module;
  };

  std::vector<Module> modules_{1};
  std::vector<uint64_t> file_bytes_{0};
  absl::flat_hash_map<std::string, uint32_t> module_by_identity_;
  std::map<uint64_t, Mapping, std::greater<>> loaded_;
  std::vector<Pc> pcs_;
  std::vector<uint64_t> addresses_;
  std::vector<PcId> used_;
  std::vector<bool> is_used_;
  absl::flat_hash_map<std::pair<uint32_t, uint64_t>, PcId> pc_ids_;
};

}  // namespace refprof
