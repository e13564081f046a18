// Functions and variables in the scopes of C++, whose places the program prints.
#include "probe.h"

namespace shop {

template <typename T>
struct Shelf {
  INLINED int operator<(T /*unused*/) const { return PROBE("operator") + 1; }
};

struct Cart {
  static short prices[8];
  int total(int count) const;
};

short Cart::prices[8];

NOT_INLINED int Cart::total(int count) const { return (Shelf<int>() < count) + 1; }

namespace {
struct Till {
  static INLINED int open() { return PROBE("hidden") + 1; }
};
}  // namespace

static NOT_INLINED int pay(int count) {
  const auto add = [&](int more) NOT_INLINED { return PROBE("lambda") + count + more; };
  return Till::open() + add(count);
}

}  // namespace shop

int main(int count, char** /*unused*/) {
  print_address("prices", shop::Cart::prices);
  return shop::Cart().total(count) + shop::pay(count) == 0;
}
