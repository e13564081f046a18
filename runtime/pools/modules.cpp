// Matches loaded files with the plan's modules, by name and build-id.
#include "pools/modules.h"

#include <dlfcn.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "pools/loaded_module.h"
#include "pools/warning.h"

namespace refprof::pools {
namespace {

/// Keeps system calls from changing `errno` or cancelling the thread inside the allocator.
class Unnoticed {
 public:
  Unnoticed() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_); }
  Unnoticed(const Unnoticed&) = delete;
  Unnoticed& operator=(const Unnoticed&) = delete;
  ~Unnoticed() {
    pthread_setcancelstate(cancel_state_, nullptr);
    errno = errno_;
  }

 private:
  int errno_ = errno;
  int cancel_state_ = 0;
};

/// Compares the name by which it was loaded too, as a plan may have either.
bool is_named(const dl_phdr_info& loaded, const char* name) {
  std::array<char, PATH_MAX> real{};
  return std::strcmp(basename(loaded.dlpi_name), name) == 0 ||
         (realpath(file_of(loaded), real.data()) != nullptr &&
          std::strcmp(basename(real.data()), name) == 0);
}

}  // namespace

void Modules::add(std::string_view identity, QuotedText path) {
  Known& known = known_[count_++];
  std::ranges::copy(identity, known.identity.begin());
  for (size_t size = 0; !path.empty();) {
    const char c = path.take();
    if (c == '/') size = 0;
    if (c != '/' && size < NAME_MAX) known.name[size++] = c;
    known.name[size] = '\0';
  }
}

Modules::Likeness Modules::compare_program() {
  if (count_ == 0) return Likeness::other_file;
  const dl_phdr_info program = loaded_program();
  if (LoadedIdentity(program).equals(known_[0].identity.data())) {
    places_[0] = place_of(program.dlpi_addr);
    return Likeness::same_build;
  }
  return is_named(program, program_name()) ? Likeness::other_build : Likeness::other_file;
}

void Modules::survey() {
  // A thread that the child of a fork lacks may have held the loader's lock.
  const auto is_found = [](const std::atomic<Word>& place) { return place != 0; };
  if (is_forked_ || std::all_of(places_.begin(), places_.begin() + count_, is_found)) return;
  const Unnoticed unnoticed;
  pthread_mutex_lock(&mutex_);
  dl_iterate_phdr(
      [](dl_phdr_info* loaded, size_t /*size*/, void* self) {
        static_cast<Modules*>(self)->survey_one(*loaded);
        return 0;
      },
      this);
  pthread_mutex_unlock(&mutex_);
}

void Modules::survey_one(const dl_phdr_info& loaded) {
  LoadedIdentity identity(loaded);
  bool is_known = false;
  for (uint32_t module = 0; module < count_; ++module) {
    if (places_[module] == 0 && identity.equals(known_[module].identity.data())) {
      places_[module] = place_of(loaded.dlpi_addr);
    }
    is_known |= places_[module] == place_of(loaded.dlpi_addr);
  }
  for (uint32_t module = 1; module < count_ && !is_known; ++module) {
    Known& known = known_[module];
    if (places_[module] != 0 || known.is_reported || !is_named(loaded, known.name.data())) continue;
    known.is_reported = true;
    print_warning(
        "%s is not the build that the plan was made for, so its contexts are off; run `refprof "
        "tune` again",
        loaded.dlpi_name);
  }
}

bool Modules::find(uint32_t module, Word offset, Word address) {
  Known& known = known_[module];
  const Word place = place_of(address - offset);
  if (known.wrong_place == place || pthread_mutex_trylock(&mutex_) != 0) return false;
  const Unnoticed unnoticed;
  dl_phdr_info loaded{};
  bool is_found = false;
  if (unloading_threads_ == 0 && describe_module_at(address, loaded)) {
    is_found =
        place_of(loaded.dlpi_addr) == place && LoadedIdentity(loaded).equals(known.identity.data());
    (is_found ? places_[module] : known.wrong_place) = place;
  }
  pthread_mutex_unlock(&mutex_);
  return is_found;
}

void Modules::before_unloading() {
  survey();
  pthread_mutex_lock(&mutex_);
  ++unloading_threads_;
  pthread_mutex_unlock(&mutex_);
}

void Modules::after_unloading() {
  pthread_mutex_lock(&mutex_);
  --unloading_threads_;
  for (uint32_t module = 1; module < count_; ++module) {
    known_[module].wrong_place = 0;
    // A library starts at its load bias. One that does not is simply found again.
    dl_find_object found{};
    void* const start = as_pointer(places_[module] - place_of(0));
    if (_dl_find_object(start, &found) != 0 || found.dlfo_map_start != start) {
      places_[module] = 0;
    }
  }
  pthread_mutex_unlock(&mutex_);
}

void Modules::after_fork_in_child() {
  pthread_mutex_init(&mutex_, nullptr);
  unloading_threads_ = 0;
  is_forked_ = true;
}

}  // namespace refprof::pools
