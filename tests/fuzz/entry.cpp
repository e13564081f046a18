// libFuzzer's entry points. $REFPROF_FUZZ_TARGET names the target, whose seeds are written to
// ./seeds; without it, the program lists the targets.
#include <sys/prctl.h>

#include <cstdlib>

#include "base/error.h"
#include "base/file.h"
#include "fuzz/targets.h"

namespace {

std::function<void(std::string_view)> read_input;

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  // Clearing a huge page for each table would take most of the time of a small input.
  prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
  const char* wanted = std::getenv("REFPROF_FUZZ_TARGET");
  for (const refprof::FuzzTarget& target : refprof::fuzz_targets()) {
    if (wanted == nullptr) {
      fmt::print("{}\n", target.name);
    } else if (target.name == wanted) {
      read_input = target.read;
      std::filesystem::create_directory("seeds");
      for (size_t at = 0; at < target.seeds.size(); ++at) {
        refprof::write_file(fmt::format("seeds/{}", at), target.seeds[at]);
      }
      return 0;
    }
  }
  if (wanted != nullptr) fmt::print(stderr, "there is no fuzz target '{}'\n", wanted);
  std::exit(wanted == nullptr ? 0 : 2);
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t size) {
  try {
    read_input({bytes, size});
  } catch (const refprof::Error&) {
    // Refusing an input is no fault.
  }
  return 0;
}
