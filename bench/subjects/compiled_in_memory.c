// Sieves primes. It is plain enough for tcc, which compiles it into its own heap and runs it there.
#include <stdio.h>

enum { kLimit = 5000000 };
static char is_composite[kLimit];

int main(void) {
  int primes = 0;
  for (int number = 2; number < kLimit; ++number) {
    if (is_composite[number]) continue;
    ++primes;
    for (int multiple = 2 * number; multiple < kLimit; multiple += number) {
      is_composite[multiple] = 1;
    }
  }
  printf("%d\n", primes);
  return 0;
}
