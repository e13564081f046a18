// Finds the lines of the user's source that begin the loops around a traversal.
#pragma once

#include "features/advise/sketch.h"
#include "features/show/source_text.h"

namespace refprof {

struct LoopHeaders {
  /// Outermost first. One that cannot be read is empty.
  std::vector<std::string> texts;
  /// Of the outermost one that was read. Its line is 0 if none was.
  Frame place;
};

/// Those of the `count` innermost loops.
LoopHeaders loop_headers_of(const Sketch& sketch, SourceText& source, size_t count);

}  // namespace refprof
