// SPDX-License-Identifier: GPL-2.0-or-later
// Tells the reader which thread is running.
#pragma once

#include "core.h"

/// Numbers the threads, and reports each switch from one to another.
void threads_track(void);
/// In a forked child, the thread that forked is the first.
void threads_keep_only(ThreadId id);
