// Computes under a hail of timer signals, whose handlers check where they landed and compute too.
#define _GNU_SOURCE
#include <signal.h>
#include <sys/time.h>
#include <time.h>
#include <ucontext.h>

#include "subject.h"

extern const char __executable_start[];
extern const char etext[];

static volatile sig_atomic_t ticks[NSIG];
static volatile sig_atomic_t is_computing;
static volatile sig_atomic_t wrong_places;
static volatile sig_atomic_t wrong_results;
static unsigned long handler_result;

static void on_tick(int number, siginfo_t* info, void* context) {
  (void)info;
  const greg_t place = ((ucontext_t*)context)->uc_mcontext.gregs[REG_RIP];
  wrong_places += is_computing && (place < (greg_t)__executable_start || place >= (greg_t)etext);
  wrong_results += work(200) != handler_result;
  ticks[number] = 1;
}

int main(void) {
  handler_result = work(200);
  struct sigaction action = {.sa_sigaction = on_tick, .sa_flags = SA_SIGINFO | SA_RESTART};
  sigfillset(&action.sa_mask);
  const int numbers[] = {SIGALRM, SIGVTALRM, SIGPROF, SIGRTMAX};
  for (int i = 0; i < 4; ++i) REQUIRE(sigaction(numbers[i], &action, NULL) == 0);

  const struct itimerval often = {{0, 500}, {0, 500}};
  setitimer(ITIMER_REAL, &often, NULL);
  setitimer(ITIMER_VIRTUAL, &often, NULL);
  setitimer(ITIMER_PROF, &often, NULL);
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMAX};
  const struct itimerspec period = {{0, 700000}, {0, 700000}};
  timer_t timer = NULL;
  REQUIRE(timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0);
  timer_settime(timer, 0, &period, NULL);

  is_computing = 1;
  const unsigned long result = work(50000000);
  for (int i = 0; i < 4; ++i) {
    while (!ticks[numbers[i]]) work(1000);
  }
  is_computing = 0;
  printf("%lu, wrong places %d, wrong results %d\n", result, wrong_places, wrong_results);
  return 0;
}
