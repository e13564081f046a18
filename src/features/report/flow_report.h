#pragma once

#include <string>

#include "analysis/profile/profile.h"

namespace refprof {

/// What the nodes of a flow graph are.
enum class FlowNodes : uint8_t { signature, stream };

constexpr std::string_view name_of(FlowNodes nodes) {
  return nodes == FlowNodes::signature ? "signature" : "stream";
}

/// The `top` hottest nodes and the edges among them. A drawing leaves out edges that are rare for
/// both of their nodes.
std::string flow_as_dot(const Profile& profile, FlowNodes nodes, size_t top);
std::string flow_as_json(const Profile& profile, FlowNodes nodes, size_t top);

}  // namespace refprof
