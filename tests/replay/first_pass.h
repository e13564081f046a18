// The first pass that a Replay needs, for tests that want nothing else of it.
#pragma once

#include "program/objects/recording.h"

namespace refprof {

inline void read_for_replay(Recording& recording) {
  struct Nothing final : ReferenceSink {
    bool needs_only_elements() const override { return true; }
  } nothing;
  recording.read(nothing);
  recording.namer().name_code();
}

}  // namespace refprof
