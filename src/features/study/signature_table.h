#pragma once

#include <span>
#include <vector>

#include "analysis/profile/compatibility.h"

namespace refprof {

/// Each input's shares of hot heat, in percent, over events that all inputs number alike.
struct ShareTable {
  struct Share {
    uint32_t event = 0;
    double percent = 0;
  };
  size_t events = 0;
  /// For each input, the events that it has, each once.
  std::vector<std::vector<Share>> inputs;

  /// For each event, how many inputs have it.
  std::vector<uint32_t> count_inputs() const;
};

/// The signatures of several profiles side by side.
struct SignatureTable {
  explicit SignatureTable(std::span<const NamedProfile> profiles);

  Catalog catalog;
  /// The events of `exact`, and for each its event of `sets`.
  std::vector<std::vector<PcId>> signatures;
  std::vector<uint32_t> set_of;
  ShareTable exact;
  ShareTable sets;
};

}  // namespace refprof
