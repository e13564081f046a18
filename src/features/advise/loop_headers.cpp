// Starts at the line of each machine loop, and reads upwards to a header that encloses it.
#include "features/advise/loop_headers.h"

namespace refprof {

namespace {

constexpr uint32_t kMostLinesToHeader = 12;

/// Moves `frame` to the nearest line above it whose loops enclose it, and returns their headers.
std::vector<std::string> headers_above(Frame& frame, const Pc& pc, SourceText& source,
                                       SourceLanguage language) {
  int closed_blocks = 0;
  bool is_adjacent = true;
  for (uint32_t tries = 0; tries < kMostLinesToHeader && frame.line > 1; ++tries) {
    --frame.line;
    const std::string line = source.line_at(pc, frame);
    closed_blocks += blocks_closed_by(line, language);
    std::vector<std::string> headers = loop_headers_in(line, language);
    if (!headers.empty() && (closed_blocks < 0 || (is_adjacent && !line.ends_with(';'))))
      return headers;
    // A brace on a line of its own belongs to the line before.
    if (line.empty() || line == "{") continue;
    is_adjacent = false;
    closed_blocks = std::max(closed_blocks, 0);
  }
  return {};
}

}  // namespace

LoopHeaders loop_headers_of(const Sketch& sketch, SourceText& source, size_t count) {
  const std::vector<Frame>& loops = sketch.traversal.evidence.loops;
  const Pc& pc = sketch.advice.profile.catalog.instructions[sketch.traversal.pc].pc;
  LoopHeaders found;
  while (found.texts.size() < count) {
    const size_t level = found.texts.size();
    Frame frame = level < loops.size() && loops[level].line != 0 ? loops[level] : found.place;
    std::vector<std::string> headers;
    // A compiler may give a loop's branch the line of its body.
    if (frame.file == found.place.file && frame.line >= found.place.line) {
      frame.line = found.place.line;
    } else {
      headers = loop_headers_in(source.line_at(pc, frame), sketch.language);
    }
    if (headers.empty()) headers = headers_above(frame, pc, source, sketch.language);
    if (headers.empty()) break;
    found.place = frame;
    found.texts.insert(found.texts.end(), headers.rbegin(), headers.rend());
  }
  found.texts.resize(count);
  std::ranges::reverse(found.texts);
  return found;
}

}  // namespace refprof
