#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "refprof/error.h"

namespace refprof {

/// An error that names its own file, so that a reader it passes through adds no place to it.
class FileError : public Error {
 public:
  using Error::Error;
};

/// The run is too large for the command. Nothing is wrong with a file, and a program that is being
/// recorded is told to end.
class RunTooLarge : public FileError {
 public:
  using FileError::FileError;
};

template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...));
}

/// Like fail, with the text of `errno` appended.
template <typename... Args>
[[noreturn]] void fail_with_errno(fmt::format_string<Args...> format, Args&&... args) {
  const int cause = errno;
  throw FileError(fmt::format(format, std::forward<Args>(args)...) + ": " +
                  std::generic_category().message(cause));
}

}  // namespace refprof
