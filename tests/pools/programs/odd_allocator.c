// An allocator that refprof does not know, with a call of its own.
#include <stddef.h>

void* __libc_malloc(size_t bytes);
void __libc_free(void* block);

void* malloc(size_t size) { return __libc_malloc(size); }
void free(void* ptr) { __libc_free(ptr); }
size_t odd_header_of(const size_t* block) { return block[-1]; }
