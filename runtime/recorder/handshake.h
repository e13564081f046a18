// SPDX-License-Identifier: GPL-2.0-or-later
// Gets a ring from refprof, as abi/ring_format.h describes.
#pragma once

#include "core.h"

/// Asks refprof for a ring, and maps it over `place`. Returns the ring's socket, or -1.
Int handshake(Int meeting_socket, void* place);
