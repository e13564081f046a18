// One of each kind of memory access, with no C library whose work depends on the environment.
static _Alignas(64) char source[1024];
static _Alignas(64) char target[1024];
static _Alignas(64) char processor_state[512];
static volatile long counter;

__attribute__((noinline)) static long recurse(long depth) {
  volatile long local = depth;
  return depth == 0 ? counter : recurse(depth - 1) + local;
}

__attribute__((force_align_arg_pointer)) void begin(void) {
  for (int i = 0; i < 100; ++i) counter += recurse(i % 5);
  __atomic_fetch_add(&counter, 1, __ATOMIC_SEQ_CST);
  __sync_val_compare_and_swap(&counter, 1, 2);

  char* from = source;
  char* to = target;
  long count = sizeof source;
  __asm__ volatile("rep movsb" : "+S"(from), "+D"(to), "+c"(count) : : "memory");
  __asm__ volatile("movups %1, %%xmm0; movups %%xmm0, %0" : "=m"(target) : "m"(source) : "xmm0");
  __asm__ volatile("fxsave %0" : "=m"(processor_state));
  __asm__ volatile("syscall" : : "a"(60), "D"(0));  // exit(0)
}
