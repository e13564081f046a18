// Throws through destructors, library code and threads, and out of operator new.
#include <algorithm>
#include <cstdio>
#include <future>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

long unwound = 0;

struct Frame {
  std::unique_ptr<std::string> name = std::make_unique<std::string>(40, 'x');
  ~Frame() { unwound += static_cast<long>(name->size()); }
};

[[gnu::noinline]] void descend(int depth) {
  const Frame frame;
  if (depth == 0) throw std::runtime_error("at the bottom");
  try {
    descend(depth - 1);
  } catch (const std::logic_error&) {
    std::puts("the wrong handler");
  }
}

[[gnu::noinline]] void allocate_too_much() {
  static volatile std::size_t bytes = std::size_t{1} << 60;
  static char* volatile block = nullptr;
  block = new char[bytes];
  delete[] block;
}

void sort_until_tired(int patience) {
  std::vector<int> numbers(500);
  for (int& number : numbers) number = patience = (patience * 75 + 74) % 65537;
  int comparisons = 0;
  std::sort(numbers.begin(), numbers.end(), [&](int left, int right) {
    if (++comparisons > 2000) throw std::out_of_range(std::to_string(left));
    return left < right;
  });
}

}  // namespace

int main() {
  std::size_t digest = 0;
  for (int round = 0; round < 4000; ++round) {
    try {
      if (round % 100 == 0) std::async(std::launch::async, descend, 5).get();
      if (round % 3 == 0) descend(round % 20);
      if (round % 3 == 1) allocate_too_much();
      sort_until_tired(round);
    } catch (const std::exception& error) {
      digest = digest * 31 + std::hash<std::string>()(error.what());
    }
  }
  std::printf("%zu %ld\n", digest, unwound);
}
