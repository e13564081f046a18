#pragma once

// Finds the signs of an arena without annotations, whose objects no analysis can tell apart.

#include "analysis/profile/profile.h"
#include "program/objects/origin_counter.h"

namespace refprof {

struct ArenaUse {
  /// Of the references, from 0 to 1. It is 0 unless most go to what may be an arena.
  double share = 0;
  /// The huge block or variable with the most of them. It is of no kind if they go to memory that
  /// no allocator handed out.
  Origin busiest;
  /// It has only the modules, to name that origin.
  Catalog catalog;
};

/// Of huge blocks, a profile knows only the references in its hot streams.
ArenaUse arena_use_of(const Profile& profile);
ArenaUse arena_use_of(const OriginCounter& counter, Namer& namer);

}  // namespace refprof
