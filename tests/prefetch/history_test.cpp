// A history on made-up laps. A visit counts as foreseen if it was prefetched shortly before.
#include "pools/prefetch/history.h"

#include <gmock/gmock.h>

#include <memory>
#include <random>

namespace refprof::prefetch {
namespace {

class Laps : public testing::Test {
 protected:
  static constexpr uint32_t kDistance = 16;

  void TearDown() override { history->clear(budget); }

  uint64_t any_address() { return 0x7f00'0000'0000 + random() % (1 << 26) * 64; }
  void make_lap(size_t size) {
    lap.resize(size);
    for (uint64_t& address : lap) address = any_address();
  }
  /// Returns the share that was foreseen.
  double walk() {
    size_t foreseen = 0;
    for (const uint64_t address : lap) {
      foreseen += std::find(recent.begin(), recent.end(), address) != recent.end() ? 1 : 0;
      batch[filled].seen = address;
      recent[visits++ % recent.size()] = batch[filled].ahead;
      if (++filled == kBatchVisits) history->absorb(batch, kDistance, budget);
      filled %= kBatchVisits;
    }
    return static_cast<double>(foreseen) / static_cast<double>(lap.size());
  }

  std::mt19937_64 random{1};
  std::vector<uint64_t> lap;
  /// It allows 1 MiB.
  Budget budget;
  std::unique_ptr<History> history = std::make_unique<History>();
  Batch batch{};
  size_t filled = 0;
  size_t visits = 0;
  std::array<uint64_t, 2 * kDistance> recent{};
};

TEST_F(Laps, AreForeseenFromTheSecondOnInTheRoomOfOne) {
  make_lap(100'001);
  EXPECT_LT(walk(), 0.01);
  EXPECT_TRUE(history->is_learning());
  for (int turn = 0; turn < 3; ++turn) EXPECT_GT(walk(), 0.95);
  EXPECT_LT(history->size(), 1.7 * static_cast<double>(lap.size()));
  EXPECT_FALSE(history->is_learning());
}

TEST_F(Laps, AreFollowedThroughInsertionsAndRemovals) {
  make_lap(20'000);
  walk();
  for (int turn = 0; turn < 5; ++turn) {
    for (int change = 0; change < 300; ++change) {
      lap.erase(lap.begin() + static_cast<int>(random() % lap.size()));
      lap.insert(lap.begin() + static_cast<int>(random() % lap.size()), any_address());
    }
    EXPECT_GT(walk(), 0.9);
  }
}

TEST_F(Laps, ThatAreLongerThanTheBudgetAreForeseenInPart) {
  make_lap(450'000);
  walk();
  EXPECT_GT(walk(), 0.4);
  EXPECT_LE(history->size() * sizeof(uint32_t), Budget::kLeastBytes);
}

TEST_F(Laps, ThatNeverRepeatGiveTheirMemoryBack) {
  make_lap(20'000);
  for (int turn = 0; turn < 5; ++turn) {
    std::ranges::shuffle(lap, random);
    EXPECT_LT(walk(), 0.01);
  }
  history->pause(budget);
  EXPECT_EQ(history->size(), 0U);
}

}  // namespace
}  // namespace refprof::prefetch
