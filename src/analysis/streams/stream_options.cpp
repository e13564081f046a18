// Rejects stream options that cannot work, with messages in terms of the flags.
#include "analysis/streams/stream_options.h"

#include "base/error.h"

namespace refprof {

void validate(const StreamOptions& options) {
  if (options.min_length < 1) fail("--min-length must be at least 1");
  if (options.max_length > kMaxStreamLength) {
    fail("--max-length is {}, and the limit is {}", options.max_length, kMaxStreamLength);
  }
  if (options.max_length < options.min_length) {
    fail("--max-length {} is below --min-length {}", options.max_length, options.min_length);
  }
  if (options.engine == Engine::anchored && options.max_length < 2 * options.min_length) {
    fail(
        "the anchored engine needs room to choose its cuts: make --max-length at least {}, twice "
        "--min-length, or use --engine sequitur",
        2 * options.min_length);
  }
  if (!(options.coverage > 0 && options.coverage <= 100)) {
    fail("--coverage is {}; give a percentage above 0 and up to 100", options.coverage);
  }
}

}  // namespace refprof
