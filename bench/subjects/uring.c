// Waits in io_uring for results that another thread has yet to compute.
#define _GNU_SOURCE
#include <linux/io_uring.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "subject.h"

enum { kResults = 20 };
static int channel[2];

static void* produce(void* unused) {
  for (int i = 0; i < kResults; ++i) {
    const unsigned long result = work(1500000 + i);
    REQUIRE(write(channel[1], &result, sizeof result) == sizeof result);
  }
  return unused;
}

static void* map_part(int ring, size_t bytes, off_t part) {
  void* start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, ring, part);
  REQUIRE(start != MAP_FAILED);
  return start;
}

int main(void) {
  struct io_uring_params layout = {0};
  const int ring = (int)syscall(SYS_io_uring_setup, 1, &layout);
  if (ring < 0) {
    printf("this system forbids io_uring; %lu\n", work(30000000));
    return 0;
  }
  char* queue = map_part(ring, layout.sq_off.array + sizeof(unsigned), IORING_OFF_SQ_RING);
  char* done = map_part(ring, layout.cq_off.cqes, IORING_OFF_CQ_RING);
  struct io_uring_sqe* request = map_part(ring, sizeof *request, IORING_OFF_SQES);
  pthread_t producer;
  REQUIRE(pipe(channel) == 0 && pthread_create(&producer, NULL, produce, NULL) == 0);
  for (int i = 0; i < kResults; ++i) {
    static unsigned long result;
    request->opcode = IORING_OP_READ;
    request->fd = channel[0];
    request->addr = (uintptr_t)&result;
    request->len = sizeof result;
    ++*(_Atomic unsigned*)(queue + layout.sq_off.tail);
    REQUIRE(syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0) == 1);
    ++*(_Atomic unsigned*)(done + layout.cq_off.head);
    printf("%lu\n", result);
  }
  return pthread_join(producer, NULL);
}
