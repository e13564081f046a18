// Matches loaded files with the plan's modules, by name and build-id.
#include "pools/modules.h"

#include <dlfcn.h>
#include <sys/auxv.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <span>

#include "abi/file_bytes.h"
#include "pools/loaded_module.h"
#include "pools/warning.h"

namespace refprof::pools {
namespace {

using IdentityText = std::array<char, kMaxIdentityDigits + 1>;
constexpr size_t kFileHashDigits = 16;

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

const char* file_of(const dl_phdr_info& loaded) {
  if (loaded.dlpi_name[0] != '\0') return loaded.dlpi_name;
  // There is no interpreter if the loader itself was run, and then the link leads to the loader.
  return getauxval(AT_BASE) != 0 ? "/proc/self/exe" : program_invocation_name;
}

std::span<const uint8_t> build_id_of(const dl_phdr_info& loaded) {
  for (const Elf64_Phdr& segment : std::span(loaded.dlpi_phdr, loaded.dlpi_phnum)) {
    if (segment.p_type != PT_NOTE) continue;
    const Word padding = segment.p_align == 8 ? 7 : 3;
    const Word end = loaded.dlpi_addr + segment.p_vaddr + segment.p_filesz;
    for (Word at = end - segment.p_filesz; at + sizeof(Elf64_Nhdr) <= end;) {
      const auto* note = static_cast<const Elf64_Nhdr*>(as_pointer(at));
      const Word content = (as_word(note + 1) + note->n_namesz + padding) & ~padding;
      if (content + note->n_descsz > end) break;
      if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 &&
          std::memcmp(note + 1, "GNU", 4) == 0) {
        return {static_cast<const uint8_t*>(as_pointer(content)), note->n_descsz};
      }
      at = (content + note->n_descsz + padding) & ~padding;
    }
  }
  return {};
}

/// Computes what ElfFile::identity does, and reads the file only if it must.
class LoadedIdentity {
 public:
  explicit LoadedIdentity(const dl_phdr_info& loaded) : file_(file_of(loaded)) {
    constexpr std::string_view kDigits = "0123456789abcdef";
    const std::span<const uint8_t> id = build_id_of(loaded);
    for (size_t i = 0; i < id.size() && id.size() <= kMaxIdentityDigits / 2; ++i) {
      text_[2 * i] = kDigits[id[i] / 16];
      text_[2 * i + 1] = kDigits[id[i] % 16];
    }
  }

  bool equals(const IdentityText& other) {
    if (text_[0] == '\0' && std::strlen(other.data()) == kFileHashDigits) {
      const FileBytes file(file_);
      std::snprintf(text_.data(), text_.size(), "%016lx",
                    XXH3_64bits(file.bytes().data(), file.bytes().size()));
    }
    return strcasecmp(text_.data(), other.data()) == 0;
  }

 private:
  const char* file_;
  IdentityText text_{};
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
  dl_phdr_info program{};
  dl_iterate_phdr(
      [](dl_phdr_info* first, size_t /*size*/, void* copy) {
        *static_cast<dl_phdr_info*>(copy) = *first;
        return 1;
      },
      &program);
  if (LoadedIdentity(program).equals(known_[0].identity)) {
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
    if (places_[module] == 0 && identity.equals(known_[module].identity)) {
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
    is_found = place_of(loaded.dlpi_addr) == place && LoadedIdentity(loaded).equals(known.identity);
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
