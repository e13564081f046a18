// How refprof fails: it throws an Error whose message is for the user.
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

/// Does `work()`, and puts `place()`, such as "a.csv: line 7", before its errors that name no file.
template <typename Place, typename Work>
auto with_place(const Place& place, const Work& work) {
  try {
    return work();
  } catch (const FileError&) {
    throw;
  } catch (const Error& error) {
    throw FileError(place() + ": " + error.what());
  }
}

[[noreturn, gnu::cold]] inline void fail_assertion(const char* claim, const char* file, int line) {
  throw FileError(fmt::format("internal error at {}:{}: `{}` does not hold; please report this",
                              file, line, claim));
}

}  // namespace refprof

/// States an invariant of refprof's own code, and checks it in every build. It throws, so that
/// outputs are cleaned up and a recorded program runs on. Bad input calls for `fail` instead.
#define REFPROF_ASSERT(claim) \
  ((claim) ? void() : ::refprof::fail_assertion(#claim, __FILE_NAME__, __LINE__))
