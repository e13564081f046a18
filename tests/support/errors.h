// A matcher for refprof's errors.
#pragma once

#include <gmock/gmock.h>

#include <string>

#include "base/error.h"

namespace refprof {

/// Matches a callable that throws an Error whose message has all the parts.
template <typename... Parts>
auto FailsWith(const Parts&... parts) {
  return testing::ThrowsMessage<Error>(testing::AllOf(testing::HasSubstr(std::string(parts))...));
}

}  // namespace refprof
