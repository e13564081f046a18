// The exception that every part of refprof throws.
#pragma once

#include <stdexcept>

namespace refprof {

/// The one exception type. Its message is for the user: file, place, cause and remedy.
class __attribute__((visibility("default"))) Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace refprof
