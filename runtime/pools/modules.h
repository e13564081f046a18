// Where the plan's modules lie in this process. One that is loaded later is found when a return
// address first points into it, so `dlopen` needs no wrapper.
#pragma once

#include <link.h>
#include <pthread.h>

#include <atomic>
#include <climits>

#include "abi/functions.h"
#include "pools/identity.h"

namespace refprof::pools {

class Modules {
 public:
  enum class Likeness { same_build, other_build, other_file };

  void add(std::string_view identity, QuotedText path);
  /// How the running program compares with the plan's.
  Likeness compare_program();
  const char* program_name() const { return known_[0].name.data(); }
  std::string_view identity_of(uint32_t module) const { return known_[module].identity.data(); }
  /// Finds the modules that are loaded, and warns once of each library that is another build.
  void survey();

  /// Whether `address` is at `offset` in that module. Their offsets in a page must be equal.
  bool holds(uint32_t module, Word offset, Word address) {
    const Word place = places_[module].load(std::memory_order_relaxed);
    return place == place_of(address - offset) || (place == 0 && find(module, offset, address));
  }

  void before_unloading();
  void after_unloading();
  void after_fork_in_child();

 private:
  struct Known {
    std::array<char, kMaxIdentityDigits + 1> identity;
    /// The file's name, without its folder.
    std::array<char, NAME_MAX + 1> name;
    /// The last place at which the module was looked for and not found.
    std::atomic<Word> wrong_place;
    bool is_reported;
  };

  /// Never 0, which stands for a module that has not been found.
  static Word place_of(Word load_bias) { return load_bias + 1; }
  bool find(uint32_t module, Word offset, Word address);
  void survey_one(const dl_phdr_info& loaded);

  std::array<std::atomic<Word>, kMaxPlanModules> places_{};
  uint32_t count_ = 0;
  /// An allocation never waits for this lock: if it is taken, the next allocator serves the call.
  pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
  int unloading_threads_ = 0;
  bool is_forked_ = false;
  std::array<Known, kMaxPlanModules> known_{};
};

}  // namespace refprof::pools
