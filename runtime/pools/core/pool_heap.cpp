// Passes freed blocks between threads, and reclaims the room of threads that sleep or have ended.
#include "pools/core/pool_heap.h"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <memory>
#include <mutex>

namespace refprof::pools {

namespace {

/// The heap looks for waiting blocks whenever threads have freed 256 KiB of each other's.
constexpr uint32_t kStepGranules = 4096 / kPoolAlignment;
constexpr uint32_t kStepsBetweenLooks = 64;
/// It also looks whenever the arena has grown by as much.
constexpr uint32_t kSlabsBetweenLooks = 4;

/// Acts as a fence in every thread of the process. False if the kernel refuses.
bool fence_all_threads() {
  const int saved = errno;
  const auto call = [](int command) { return syscall(SYS_membarrier, command, 0, 0) == 0; };
  const bool is_done =
      call(MEMBARRIER_CMD_PRIVATE_EXPEDITED) ||
      (call(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) && call(MEMBARRIER_CMD_PRIVATE_EXPEDITED));
  errno = saved;
  return is_done;
}

}  // namespace

void PoolHeap::close() {
  while (made_ != nullptr) {
    made_->owners_.release_memory();
    made_->latest_blocks_.release_memory();
    unmap_pages(std::exchange(made_, made_->next_made_), sizeof(ThreadPools));
  }
  arena_.close();
  std::construct_at(this);
}

ThreadPools* PoolHeap::attach_thread() {
  const std::lock_guard guard(mutex_);
  if (detached_ != nullptr) {
    detached_->is_detached_ = false;
    end_idleness(*detached_);
    return std::exchange(detached_, detached_->next_detached_);
  }
  auto* pools = static_cast<ThreadPools*>(map_pages(sizeof(ThreadPools)));
  if (pools == nullptr) return nullptr;
  pools->arena_ = &arena_;
  pools->heap_ = this;
  pools->set_allowance(ThreadPools::kAllowanceBytes);
  pools->next_made_ = std::exchange(made_, pools);
  return pools;
}

void PoolHeap::detach_thread(ThreadPools* pools) {
  const std::lock_guard guard(mutex_);
  list_as_detached(*pools);
  pools->release_waiting_blocks();
}

void PoolHeap::list_as_detached(ThreadPools& pools) {
  if (!pools.is_idle_) make_idle(pools);
  pools.is_detached_ = true;
  pools.next_detached_ = std::exchange(detached_, &pools);
  ++releases_;
}

void PoolHeap::free_slowly(ThreadPools* mine, void* block) {
  const auto address = reinterpret_cast<uint64_t>(block);
  const Slab& slab = arena_.slab_at(address);
  ThreadPools* user = slab.user.load(std::memory_order_relaxed);
  const Granule first = arena_.granule_at(address);
  if (user == nullptr || !arena_.marks().starts_block(first)) ThreadPools::abort_on_bad_free();
  if (user == mine) {
    wake(*mine);
    return mine->release_and_leave(address, slab);
  }
  const uint32_t granules = arena_.marks().last_of(first) - first + 1;
  const bool ends_step =
      user->add_waiting_block(first, granules) % kStepGranules + granules >= kStepGranules;
  if (ends_step && ++foreign_steps_ % kStepsBetweenLooks == 0) release_waiting_blocks();
}

void PoolHeap::collect(ThreadPools* mine) {
  if (mine != nullptr) {
    if (!mine->enter()) wake(*mine);
    mine->release_waiting_blocks();
    mine->leave();
  }
  // It takes two looks to tell that a thread sleeps, and the caller does not.
  for (int look = 0; look < 2; ++look) {
    if (mine != nullptr) mine->is_overdue_ = false;
    release_waiting_blocks();
  }
}

void PoolHeap::notice_growth() {
  const uint32_t growth = arena_.growth();
  if (growth - growth_at_last_look_.load(std::memory_order_relaxed) < kSlabsBetweenLooks) return;
  growth_at_last_look_.store(growth, std::memory_order_relaxed);
  release_waiting_blocks();
}

void PoolHeap::release_waiting_blocks() {
  const std::lock_guard guard(mutex_);
  make_sleepers_idle();
  for (ThreadPools* pools = made_; pools != nullptr; pools = pools->next_made_) {
    if (!pools->is_idle_ || !pools->has_waiting_blocks()) continue;
    pools->release_waiting_blocks();
    ++releases_;
  }
}

/// A thread says that it is busy and then looks whether its pools are idle. This does the reverse,
/// with a fence for both in between, so at least one of the two sees the other.
void PoolHeap::make_sleepers_idle() {
  ThreadPools* first_sleeper = nullptr;
  for (ThreadPools* pools = made_; pools != nullptr; pools = pools->next_made_) {
    if (pools->is_idle_ || !(pools->has_waiting_blocks() || pools->has_much_room())) continue;
    // A thread that allocates releases its own blocks and fills its own room, and should not be
    // disturbed.
    if (!pools->is_overdue_.exchange(true)) continue;
    make_idle(*pools);
    if (first_sleeper == nullptr) first_sleeper = pools;
  }
  if (first_sleeper == nullptr) return;
  const bool is_fenced = fence_all_threads();
  ++releases_;
  // They stand at the end of the ring.
  for (ThreadPools* pools = idle_.front()->previous;;) {
    ThreadPools& sleeper = *std::exchange(pools, pools->previous);
    if (!is_fenced || sleeper.is_busy_) end_idleness(sleeper);
    if (&sleeper == first_sleeper) return;
  }
}

void PoolHeap::make_idle(ThreadPools& pools) {
  pools.is_idle_ = true;
  idle_.push_back(&pools);
}

void PoolHeap::end_idleness(ThreadPools& pools) {
  idle_.remove(&pools);
  pools.is_idle_ = false;
}

void PoolHeap::wake(ThreadPools& pools) {
  if (!pools.is_idle_) return;
  const std::lock_guard guard(mutex_);
  if (pools.is_idle_) end_idleness(pools);
  pools.is_overdue_ = false;
}

void* PoolHeap::borrow(uint32_t pool, uint32_t granules, uint64_t& last_refusal) {
  if (releases_.load(std::memory_order_relaxed) == last_refusal) return nullptr;
  const std::lock_guard guard(mutex_);
  if (const ThreadPools* first = idle_.front()) {
    do {
      if (void* block = idle_.front()->lend(pool, granules)) return block;
      idle_.rotate();
    } while (idle_.front() != first);
  }
  last_refusal = releases_;
  return nullptr;
}

void PoolHeap::before_fork() {
  mutex_.lock();
  arena_.mutex().lock();
}

void PoolHeap::after_fork_in_parent() {
  arena_.mutex().unlock();
  mutex_.unlock();
}

void PoolHeap::after_fork_in_child(const ThreadPools* mine) {
  for (ThreadPools* pools = made_; pools != nullptr; pools = pools->next_made_) {
    if (pools != mine && !pools->is_detached_ && !pools->is_busy_) list_as_detached(*pools);
  }
  after_fork_in_parent();
}

}  // namespace refprof::pools
