#pragma once

#include <absl/container/flat_hash_map.h>

#include <string>

#include "base/file.h"
#include "program/objects/resolver.h"

namespace refprof {

enum class TraceStyle : uint8_t { text, csv, json };

/// Prints references, allocations and frees, one to a line, as they go by.
class TracePrinter final : public ReferenceSink {
 public:
  TracePrinter(TraceStyle style, const RunFacts& facts, File& out);

  /// Leaves out the allocations and frees that come before it.
  void start_at_first_reference() { started_ = false; }

  void on_references(uint32_t thread, std::span<const Reference> references) override;
  bool follows_heap() const override { return true; }
  void on_allocation(uint32_t thread, const HeapBlock& block) override;
  void on_free(uint32_t thread, const HeapBlock& block) override;
  void finish();

 private:
  struct Row {
    char op;
    uint64_t address;
    uint64_t size_bytes;
    std::optional<PcId> pc;
    uint32_t thread;
    ObjectId object;
  };

  void print(const Row& row);
  std::string describe_object(ObjectId object) const;

  TraceStyle style_;
  const RunFacts& facts_;
  File& out_;
  std::string text_;
  bool started_ = true;
  uint64_t rows_ = 0;
  uint64_t allocations_ = 0;
  absl::flat_hash_map<ObjectId, HeapObject> live_;
};

}  // namespace refprof
