// Sieves primes through a chain of C++20 coroutines.
#include <coroutine>
#include <cstdio>
#include <exception>
#include <vector>

namespace {

struct Numbers {
  struct promise_type {
    int value = 0;
    Numbers get_return_object() {
      return {std::coroutine_handle<promise_type>::from_promise(*this)};
    }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(int next) {
      value = next;
      return {};
    }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
  };

  int next() const {
    handle.resume();
    return handle.promise().value;
  }

  std::coroutine_handle<promise_type> handle;
};

Numbers count_from(int first) {
  for (int number = first;; ++number) co_yield number;
}

Numbers without_multiples(Numbers source, int prime) {
  for (;;) {
    const int number = source.next();
    if (number % prime != 0) co_yield number;
  }
}

}  // namespace

int main() {
  std::vector<Numbers> chain{count_from(2)};
  for (int i = 0; i < 2000; ++i) {
    const int prime = chain.back().next();
    if (i % 100 == 0) std::printf("%d\n", prime);
    chain.push_back(without_multiples(chain.back(), prime));
  }
  for (const Numbers& link : chain) link.handle.destroy();
}
