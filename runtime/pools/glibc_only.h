// What the library uses and musl lacks. As these are weak, musl's loader accepts the library, which
// then only passes calls on. Every source file of the library starts with this one.
#pragma once

#include <dlfcn.h>
#include <malloc.h>
#include <sys/single_threaded.h>

#include <cstring>

#pragma weak __libc_single_threaded
#pragma weak _dl_find_object
#pragma weak dladdr1
#pragma weak mallopt
#pragma weak strerrordesc_np
