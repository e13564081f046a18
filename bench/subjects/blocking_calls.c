// Mixes work with system calls that any signal would cut short. The argument is waits or writes.
#define _GNU_SOURCE
#include <poll.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/select.h>
#include <time.h>
#include <unistd.h>

#include "subject.h"

enum { kBytes = 4 << 20 };
static char buffer[kBytes];
static int channel[2];

static void* compute(void* unused) {
  printf("%lu\n", work(30000000));
  return unused;
}

static void wait_often(void) {
  const int set = epoll_create1(0);
  struct epoll_event event = {.events = EPOLLIN};
  REQUIRE(epoll_ctl(set, EPOLL_CTL_ADD, channel[0], &event) == 0);
  struct pollfd input = {.fd = channel[0], .events = POLLIN};
  for (int round = 0; round < 60; ++round) {
    work(100000 + round * 1000);
    REQUIRE(epoll_wait(set, &event, 1, 1) == 0);
    work(100000);
    REQUIRE(poll(&input, 1, 1) == 0);
    struct timeval limit = {0, 100};
    REQUIRE(select(0, NULL, NULL, NULL, &limit) == 0);
    const struct timespec pause = {0, 100000};
    REQUIRE(nanosleep(&pause, NULL) == 0);
  }
}

static void* drain(void* unused) {
  static char piece[1 << 14];
  long total = 0;
  for (long bytes = 0; (bytes = read(channel[0], piece, sizeof piece)) != 0; total += bytes) {
    REQUIRE(bytes > 0);
    work(2000);
  }
  printf("%ld bytes\n", total);
  return unused;
}

/// These calls use much CPU time in the kernel, so a timer of CPU time expires inside them.
static void write_much(void) {
  for (int round = 0; round < 10; ++round) {
    work(500000);
    REQUIRE(getrandom(buffer, kBytes, 0) == kBytes);
    REQUIRE(write(channel[1], buffer, kBytes) == kBytes);
  }
  close(channel[1]);
}

int main(int argc, char** argv) {
  const int writes = is_chosen(argc, argv, "writes");
  pthread_t other;
  REQUIRE(pipe(channel) == 0 && pthread_create(&other, NULL, writes ? drain : compute, NULL) == 0);
  writes ? write_much() : wait_often();
  return pthread_join(other, NULL);
}
