// The code that a process has loaded: its modules, their hooks, and the detours that lead to those.
#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>

#include <functional>
#include <set>

#include "input/copy/program_code.h"
#include "input/supervisor/memory_map.h"
#include "input/supervisor/module_file.h"
#include "input/supervisor/supervisor_log.h"

namespace refprof::native {

class CodeCache;

/// Opens each file once for all the processes of a family.
class ModuleFiles {
 public:
  explicit ModuleFiles(const Order& order) : order_(order) {}
  std::shared_ptr<ModuleFile> open(const std::string& path, bool is_executable);

 private:
  const Order& order_;
  /// By device, inode and the time of the last change.
  std::map<std::array<uint64_t, 4>, std::shared_ptr<ModuleFile>> known_;
};

class LoadedCode final : public ProgramCode {
 public:
  /// `any_thread` gives a thread of the process that is alive.
  LoadedCode(std::function<Tracee()> any_thread, const ProcessMemory& memory, ModuleFiles& files,
             Shared& shared, SupervisorLog& log)
      : any_thread_(std::move(any_thread)),
        memory_(memory),
        files_(files),
        shared_(shared),
        log_(log) {}

  /// Must come first. The cache is told of code that changes.
  void set_cache(CodeCache& cache) { cache_ = &cache; }

  // loaded_code.cpp
  CodeBytes code_at(uint64_t pc) override;
  const Hook* hook_at(uint64_t pc, Variant variant) const override;
  bool is_in_detour(uint64_t pc) const override;
  void define_points(std::span<const uint64_t> words) override {
    log_.add_all(RecordKind::access_points, words);
  }
  /// Reads the mappings again, and logs the modules that have come and gone.
  void scan();
  const MemoryMap& map() const { return map_; }
  bool has_fixed_code_in(uint64_t start, uint64_t end) const;
  /// For code that may have been changed while the program ran natively.
  void check_fixed_code();
  /// The next `code_at` reads changeable code anew.
  void expect_changes() { changeable_page_ = 0; }
  FrameRule frame_rule_at(uint64_t pc);
  Obstacle obstacle() const;

  // detours.cpp
  /// Puts in all missing detours. It may first return an address, at which the program must map
  /// kDetourBytes; the next call takes the result of that. No thread may be running the hooks' code
  /// natively.
  uint64_t allow_native(uint64_t mapped);
  bool is_in_trampolines(uint64_t address) const;
  /// Takes the jumps out of the process, or out of a forked copy of it.
  void remove_jumps(const ProcessMemory& memory) const;
  void unmap_trampolines(Injection& injection) const;

 private:
  struct Module {
    std::shared_ptr<ModuleFile> file;
    uint64_t inode;
    uint64_t bias;
    uint64_t start;
    uint64_t end;
    /// The hooks below this have their detours.
    uint64_t detours_end = 0;
  };
  struct Trampolines {
    uint64_t start;
    uint64_t used_bytes = 0;
  };

  Module* module_at(uint64_t address);
  bool is_fixed_code(const Mapping& mapping);
  void load_program();
  void load(const Mapping& mapping);
  void unload(const Module& module);
  void forget(uint64_t start, uint64_t end);
  std::string read_page(uint64_t page) const;
  bool add_detour(uint64_t pc, const HookPlace& place, Trampolines& room);

  std::function<Tracee()> any_thread_;
  const ProcessMemory& memory_;
  ModuleFiles& files_;
  Shared& shared_;
  SupervisorLog& log_;
  CodeCache* cache_ = nullptr;

  MemoryMap map_;
  /// The executable mappings that only a system call can change.
  std::vector<Mapping> fixed_code_;
  /// By their ends.
  std::map<uint64_t, Module> modules_;
  std::set<std::pair<uint64_t, uint64_t>> other_files_;
  absl::btree_map<uint64_t, const HookPlace*> hooks_;
  bool has_own_new_ = false;
  /// Each page is followed by the start of the next one.
  absl::flat_hash_map<uint64_t, std::string> fixed_pages_;
  uint64_t changeable_page_ = 0;
  std::string changeable_bytes_;

  std::vector<Trampolines> trampolines_;
  int failed_mappings_ = 0;
  /// The jump that each hook has been given.
  absl::btree_map<uint64_t, std::string> jumps_;
};

}  // namespace refprof::native
