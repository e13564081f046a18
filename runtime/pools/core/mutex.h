#pragma once

#include <pthread.h>

namespace refprof::pools {

/// Unlike `std::mutex`, it needs no C++ run-time library.
class Mutex {
 public:
  void lock() { pthread_mutex_lock(&mutex_); }
  void unlock() { pthread_mutex_unlock(&mutex_); }

 private:
  pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
};

}  // namespace refprof::pools
