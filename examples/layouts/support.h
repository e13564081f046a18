// What the three programs here share. Each takes SIZE ROUNDS, prints a checksum, and on stderr the
// milliseconds spent to build and to loop. Each fix is a -D flag, as in ../book/book.cpp.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>

inline uint64_t next_random() {
  static uint64_t state = 88172645463325252;
  state ^= state << 13;
  state ^= state >> 7;
  state ^= state << 17;
  return state;
}

/// Hands out objects side by side, from chunks that grow.
template <typename T>
class Pool {
 public:
  T* make() {
    if (next_ == end_) {
      next_ = new T[chunk_]();
      end_ = next_ + chunk_;
      if (chunk_ < 256) chunk_ *= 2;
    }
    return next_++;
  }

 private:
  T* next_ = nullptr;
  T* end_ = nullptr;
  size_t chunk_ = 4;
};

inline double cpu_milliseconds() {
  timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) * 1e3 + static_cast<double>(now.tv_nsec) / 1e6;
}

inline int run(int argc, char** argv, void (*build)(size_t size), double (*round)()) {
  if (argc != 3 || std::atol(argv[1]) < 1) {
    std::fprintf(stderr, "usage: %s SIZE ROUNDS\n", argv[0]);
    return 2;
  }
  const double start = cpu_milliseconds();
  build(std::atol(argv[1]));
  const double built = cpu_milliseconds();
  double checksum = 0;
  for (long left = std::atol(argv[2]); left > 0; --left) {
    checksum += round();
    // Otherwise the compiler may see that the rounds are alike, and run only one.
    asm volatile("" : : : "memory");
  }
  std::fprintf(stderr, "%.2f %.2f\n", built - start, cpu_milliseconds() - built);
  std::printf("%.0f\n", checksum);
  return 0;
}
