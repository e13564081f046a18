// Computes with long double, in each rounding mode, with flush-to-zero, and with a trap.
#include <fenv.h>
#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <xmmintrin.h>

#include "subject.h"

enum { kTerms = 4096, kRounds = 1000 };
static volatile long double wide_terms[kTerms];
static volatile double terms[kTerms];
static sigjmp_buf after_trap;

static void sum_series(void) {
  long double wide_sum = 0;
  double sum = 0;
  for (int step = 0; step < kRounds * kTerms; ++step) {
    wide_sum += wide_terms[step % kTerms] / 7;
    sum += terms[step % kTerms] / 7;
  }
  printf("%La %a %La\n", wide_sum, sum, expl(wide_sum));
}

static void on_trap(int number) { siglongjmp(after_trap, number); }

int main(void) {
  for (int i = 0; i < kTerms; ++i) {
    wide_terms[i] = 1.0L / (i + 1);
    terms[i] = 1.0 / (i + 1);
  }
  const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO, FE_TONEAREST};
  for (int i = 0; i < 4; ++i) {
    fesetround(modes[i]);
    sum_series();
  }

  _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
  feclearexcept(FE_ALL_EXCEPT);
  printf("%lu\n", work(3000000));
  terms[0] = 0x1p-1020;
  terms[0] /= 1024;
  printf("flushed to %a, exceptions %x\n", terms[0], fetestexcept(FE_ALL_EXCEPT));

  signal(SIGFPE, on_trap);
  if (sigsetjmp(after_trap, 1) == 0) {
    _MM_SET_EXCEPTION_MASK(_MM_MASK_MASK & ~_MM_MASK_DIV_ZERO);
    printf("no trap: %g\n", terms[1] / terms[0]);
  }
  return 0;
}
