// SPDX-License-Identifier: GPL-2.0-or-later
// Valgrind's tool interface, and the few functions of its core that have no public header.
#pragma once

#include <pub_tool_basics.h>

#include <pub_tool_aspacemgr.h>
#include <pub_tool_clientstate.h>
#include <pub_tool_clreq.h>
#include <pub_tool_debuginfo.h>
#include <pub_tool_deduppoolalloc.h>
#include <pub_tool_hashtable.h>
#include <pub_tool_libcassert.h>
#include <pub_tool_libcbase.h>
#include <pub_tool_libcfile.h>
#include <pub_tool_libcprint.h>
#include <pub_tool_libcproc.h>
#include <pub_tool_machine.h>
#include <pub_tool_mallocfree.h>
#include <pub_tool_options.h>
#include <pub_tool_oset.h>
#include <pub_tool_stacktrace.h>
#include <pub_tool_threadstate.h>
#include <pub_tool_tooliface.h>
#include <pub_tool_vki.h>
#include <pub_tool_vkiscnums.h>
#include <pub_tool_xarray.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define SYSTEM_CALL(name, a, b, c, d) \
  VG_(do_syscall)(__NR_##name, (UWord)(a), (UWord)(b), (UWord)(c), (UWord)(d), 0, 0, 0, 0)

/// Moves a descriptor out of the program's reach, and closes it on exec.
Int VG_(safe_fd)(Int descriptor);
/// Unlike VG_(write), raises no SIGPIPE.
Int VG_(write_socket)(Int descriptor, const void* bytes, Int count);
SysRes VG_(do_syscall)(UWord number, UWord, UWord, UWord, UWord, UWord, UWord, UWord, UWord);
Int VG_(fcntl)(Int descriptor, Int command, Addr argument);
SysRes VG_(am_mmap_anon_float_valgrind)(SizeT size_bytes);
/// Returns 0 if it may be run.
Int VG_(check_executable)(Bool* is_setuid, const HChar* path, Bool allow_setuid);
void VG_(demangle)(Bool cxx, Bool z_encoding, const HChar* name, const HChar** result);
Int VG_(DebugInfo_syms_howmany)(const DebugInfo* module);
void VG_(DebugInfo_syms_getidx)(const DebugInfo* module, Int index, Addr* address, UInt* size,
                                const HChar** name, const HChar*** aliases, Bool* is_code,
                                Bool* is_indirect, Bool* is_global);
