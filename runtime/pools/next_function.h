// The functions that the library's stand-ins pass their calls on to.
#pragma once

#include <dlfcn.h>

namespace refprof::pools {

/// A function of the C library, or of a library that is preloaded after this one.
template <typename Signature>
class Next {
 public:
  explicit constexpr Next(const char* name) : name_(name) {}

  Signature* get() {
    if (function_ == nullptr) function_ = reinterpret_cast<Signature*>(dlsym(RTLD_NEXT, name_));
    return function_;
  }

 private:
  const char* name_;
  Signature* function_ = nullptr;
};

}  // namespace refprof::pools
