// Lists a trace's records as they are stored, for `dump --all`.
#include "abi/contract.h"
#include "features/dump/dump.h"
#include "features/show/json.h"
#include "features/show/text.h"

namespace refprof {

namespace {

std::string_view access_name(AccessKind kind) {
  constexpr std::array kNames{"load", "store", "value", "prefetch"};
  if (kind > AccessKind::prefetch) fail("an access is of no known kind");
  return kNames[static_cast<size_t>(kind)];
}

// Each of these takes its event apart, so that a field added there cannot be forgotten here.

Json record_of(const RunStart& event) {
  const auto& [command, unfiltered, has_values, recorder] = event;
  return {{"record", "start"},
          {"command", command},
          {"keeps_stack", unfiltered},
          {"has_values", has_values},
          {"recorder", text_or_null(recorder)}};
}

Json record_of(const AccessPoint& event) {
  const auto& [pc, size_bytes, kind, stack_relative] = event;
  return {{"record", "site"},
          {"pc", hex(pc)},
          {"size", size_bytes},
          {"kind", access_name(kind)},
          {"stack_relative", stack_relative}};
}

Json record_of(const CallStack& event) {
  const auto& [calls, stack_offsets] = event;
  return {
      {"record", "call_stack"}, {"calls", json_list(calls, hex)}, {"stack_offsets", stack_offsets}};
}

Json record_of(const ThreadSwitch& event) {
  const auto& [thread] = event;
  return {{"record", "thread"}, {"thread", thread}};
}

Json record_of(const Allocation& event) {
  const auto& [start, size_bytes, call_stack, hints, in_pool, inherited, pool, replaces,
               by_private_call] = event;
  Json registers = Json::object();
  for (size_t index = 0; index < hints.size(); ++index) {
    registers[index < pools::kHintNames.size() ? std::string(pools::kHintNames[index])
                                               : std::to_string(index)] = hex(hints[index]);
  }
  return {{"record", "allocation"},    {"address", hex(start)},  {"size", size_bytes},
          {"call_stack", call_stack},  {"in_pool", in_pool},     {"pool", pool},
          {"replaces", hex(replaces)}, {"inherited", inherited}, {"private_call", by_private_call},
          {"registers", registers}};
}

Json record_of(const Free& event) {
  const auto& [start, in_pool, pool, keeps_inner] = event;
  return {{"record", "free"},
          {"address", hex(start)},
          {"in_pool", in_pool},
          {"pool", pool},
          {"keeps_inner", keeps_inner}};
}

Json record_of(const AllocatorCall& event) {
  const auto& [inside] = event;
  return {{"record", "allocator"}, {"inside", inside}};
}

Json record_of(const StackBegin& event) {
  const auto& [start, size_bytes] = event;
  return {{"record", "stack"}, {"address", hex(start)}, {"size", size_bytes}};
}

Json record_of(const StackEnd& event) {
  const auto& [start] = event;
  return {{"record", "stack_end"}, {"address", hex(start)}};
}

Json record_of(const ModuleLoad& event) {
  const auto& [path, identity, start, size_bytes, bias, file_bytes] = event;
  return {{"record", "module"},     {"path", path},       {"identity", identity},
          {"address", hex(start)},  {"size", size_bytes}, {"bias", hex(bias)},
          {"file_size", file_bytes}};
}

Json record_of(const ModuleUnload& event) {
  const auto& [start] = event;
  return {{"record", "module_end"}, {"address", hex(start)}};
}

Json record_of(const Gap& event) {
  const auto& [skipped_accesses] = event;
  return {{"record", "gap"}, {"skipped_accesses", skipped_accesses}};
}

Json record_of(const Sample& event) {
  const auto& [calls, cpu_ns, accesses] = event;
  return {{"record", "sample"},
          {"calls", json_list(calls, hex)},
          {"cpu_ns", cpu_ns},
          {"accesses", accesses}};
}

/// Hex numbers and single words are printed without quotes, and all else as in JSON.
std::string value_as_text(const Json& value) {
  const auto* text = value.get_ptr<const std::string*>();
  const auto is_plain = [](char c) { return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z'); };
  return text != nullptr && !text->empty() && std::ranges::all_of(*text, is_plain)
             ? *text
             : json_line(value);
}

/// Prints from after `skip` accesses, and up to `limit` of them.
class EventPrinter final : public EventSink {
 public:
  EventPrinter(const ReferenceOptions& window, Listing& listing)
      : skip_(window.skip), limit_(window.limit), listing_(listing) {}

  bool satisfied() const override { return limit_ == 0; }

  void on_accesses(std::span<const Access> accesses) override {
    for (const Access access : accesses) {
      if (satisfied()) return;
      if (access.point >= points_.size()) refuse_point(access.point);
      if (skip_ > 0) {
        --skip_;
        continue;
      }
      const AccessPoint& point = points_[access.point];
      print({{"record", access_name(point.kind)},
             {"address", hex(access.address)},
             {"size", point.size_bytes},
             {"pc", hex(point.pc)},
             {"site", uint32_t{access.point}}});
      --limit_;
    }
  }

  void on_event(const Event& event) override {
    Json record = std::visit([](const auto& kind) { return record_of(kind); }, event);
    if (const auto* point = std::get_if<AccessPoint>(&event)) {
      record["number"] = points_.size();
      points_.push_back(*point);
    }
    if (std::holds_alternative<CallStack>(event)) record["number"] = call_stacks_++;
    if (skip_ == 0 && !satisfied()) print(record);
  }

  /// The first key of a record says what kind it is.
  void print(const Json& record) {
    if (listing_.is("json")) return listing_.add_json(json_line(record));
    std::string line = record.front();
    for (auto field = std::next(record.begin()); field != record.end(); ++field) {
      line += fmt::format(" {}={}", field.key(), value_as_text(field.value()));
    }
    add_line(listing_.text(), "{}", line);
  }

 private:
  uint64_t skip_;
  uint64_t limit_;
  Listing& listing_;
  std::vector<AccessPoint> points_;
  uint64_t call_stacks_ = 0;
};

}  // namespace

std::vector<std::string> dump_records(Source& source, const ReferenceOptions& window,
                                      Listing& listing) {
  EventPrinter printer(window, listing);
  const auto& [truncated, status, warnings, sources, child_signal, has_sanitizer, huge_pages] =
      source.play({}, printer);
  for (const auto& [path, hash] : sources) {
    printer.print({{"record", "source"}, {"path", path}, {"hash", hex(hash)}});
  }
  printer.print({{"record", "end"},
                 {"exit_status", status.code},
                 {"signal", status.signal},
                 {"child_signal", child_signal},
                 {"sanitizer", has_sanitizer},
                 {"truncated", truncated},
                 {"warnings", warnings}});
  return warnings;
}

}  // namespace refprof
