// Stands in for the `./app` of the manual, whatever its arguments.
#include <cstdlib>

struct Order {
  Order* next;
  long price;
};

struct Solver {
  [[gnu::noinline]] static long run(const Order* order) {
    long sum = 0;
    for (; order != nullptr; order = order->next) sum += order->price;
    return sum;
  }
};

int main() {
  Order* volatile first = nullptr;
  for (long price = 0; price < 1000; ++price) {
    auto* order = static_cast<Order*>(std::malloc(sizeof(Order)));
    *order = {first, price};
    first = order;
  }
  long sum = 0;
  for (int round = 0; round < 10; ++round) sum += Solver::run(first);
  return sum == 4995000 ? 0 : 1;
}
