// A mutex that, unlike `std::mutex`, needs no C++ run-time library.
#pragma once

#include <pthread.h>

#include <ctime>

namespace refprof::pools {

class Mutex {
 public:
  void lock() { pthread_mutex_lock(&mutex_); }
  /// False if it is still taken after a second.
  bool lock_unless_stuck() {
    timespec deadline{};
    clock_gettime(CLOCK_REALTIME, &deadline);
    ++deadline.tv_sec;
    return pthread_mutex_timedlock(&mutex_, &deadline) == 0;
  }
  void unlock() { pthread_mutex_unlock(&mutex_); }

 private:
  pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
};

}  // namespace refprof::pools
