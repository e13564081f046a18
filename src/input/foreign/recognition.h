#pragma once

#include "input/foreign/any_trace.h"
#include "input/foreign/unpacked_input.h"

namespace refprof {

/// The format to read an unread input in, which is never `automatic`. Fails if that is not
/// certain, or if the input is certainly something else.
TraceFormat choose_format(const UnpackedInput& input, TraceFormat asked);

/// The format of a trace whose text starts so; `automatic` if its first lines do not tell.
TraceFormat text_trace_format(std::string_view start);

}  // namespace refprof
