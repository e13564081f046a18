// Does what a careful server does at its start: it closes all other descriptors, lowers its limits
// and leaves its folder. It also prints what it inherited.
#define _GNU_SOURCE
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "subject.h"

int main(void) {
  printf("first descriptor %d\n", open("/dev/null", O_RDONLY));
  printf("preload %s\n", getenv("LD_PRELOAD") != NULL ? "set" : "unset");
  char path[4096] = {0};
  REQUIRE(readlink("/proc/self/exe", path, sizeof path - 1) > 0);
  printf("%s %lu\n", path, work(10000000));

  closefrom(3);
  const struct rlimit few = {16, 16};
  REQUIRE(setrlimit(RLIMIT_NOFILE, &few) == 0 && chdir("/") == 0 && clearenv() == 0);
  int opened = 0;
  while (open("/dev/null", O_RDONLY) >= 0) ++opened;
  printf("opened %d, %lu\n", opened, work(20000000));
  return 0;
}
