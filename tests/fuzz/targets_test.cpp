// Runs every fuzz target on its seeds, and on changed copies of them.
#include "fuzz/targets.h"

#include <gtest/gtest.h>

#include <random>

#include "base/error.h"

namespace refprof {
namespace {

TEST(FuzzTargets, AcceptTheirSeedsAndSurviveChangesToThem) {
  constexpr int kChanges = 100;
  std::mt19937 random(1);
  for (const FuzzTarget& target : fuzz_targets()) {
    SCOPED_TRACE(target.name);
    for (const std::string& seed : target.seeds) EXPECT_NO_THROW(target.read(seed));
    int refused = 0;
    for (int change = 0; change < kChanges; ++change) {
      std::string bytes = target.seeds[change % target.seeds.size()];
      for (int byte = 0; byte < 8; ++byte) {
        bytes[random() % bytes.size()] = static_cast<char>(random());
      }
      try {
        target.read(bytes);
      } catch (const Error&) {
        ++refused;
      }
    }
    EXPECT_GT(refused, 0);
  }
}

}  // namespace
}  // namespace refprof
