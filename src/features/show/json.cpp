#include "features/show/json.h"

#include <fmt/core.h>

#include <cmath>

namespace refprof {

namespace {

Json place_to_json(const Catalog& catalog, const Pc& pc, const Frame& frame) {
  Json json{{"module", catalog.exported_path(pc)}, {"offset", hex(catalog.exported_pc(pc).offset)}};
  json.update(to_json(frame));
  return json;
}

}  // namespace

std::string json_text(const Json& value) {
  return value.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string json_line(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

std::string hex(uint64_t value) { return fmt::format("{:#x}", value); }

Json amount(double value) {
  return value == std::floor(value) && std::abs(value) < 0x1p63 ? Json(static_cast<int64_t>(value))
                                                                : Json(value);
}

Json to_json(const Frame& frame) {
  return {{"function", text_or_null(frame.function)},
          {"file", text_or_null(frame.file)},
          {"line", frame.line == 0 ? Json() : Json(frame.line)}};
}

Json to_json(const Catalog& catalog, const Instruction& instruction) {
  const InlineChain& frames = instruction.frames;
  Json json = place_to_json(catalog, instruction.pc, frames.empty() ? Frame() : frames.front());
  for (size_t outer = 1; outer < frames.size(); ++outer) {
    json["inlined_in"].push_back(to_json(frames[outer]));
  }
  return json;
}

Json to_json(const Catalog& catalog, std::span<const PcId> pcs) {
  Json json = Json::array();
  for (const PcId pc : pcs) json.push_back(to_json(catalog, catalog.instructions[pc]));
  return json;
}

Json to_json(const Catalog& catalog, const Origin& origin) {
  switch (origin.kind) {
    case RegionKind::heap: {
      Json json{{"kind", "heap"}};
      json.update(place_to_json(catalog, origin.pc, origin.place));
      json["allocations"] = origin.allocations;
      json["allocated_bytes"] = origin.allocated_bytes;
      return json;
    }
    case RegionKind::module:
      return {{"kind", "global"},
              {"module", catalog.modules[origin.pc.module].path},
              {"offset", hex(origin.pc.offset)},
              {"name", text_or_null(origin.place.function)}};
    case RegionKind::stack:
      return {{"kind", "stack"}};
    default:
      return {{"kind", "other"}};
  }
}

Json origins_to_json(const Catalog& catalog) {
  Json json = Json::array();
  for (const Origin& origin : catalog.origins) json.push_back(to_json(catalog, origin));
  return json;
}

Json to_json(const std::vector<StreamObject>& objects) {
  Json json = Json::array();
  for (const StreamObject& object : objects) {
    json.push_back({{"origin", object.origin}, {"address", hex(object.address)}});
    if (object.counter != 0) json.back()["counter"] = object.counter;
  }
  return json;
}

void add_signature_name(Json& json, const Catalog& catalog, std::span<const PcId> pcs) {
  if (catalog.has_plain_events()) json["event"] = catalog.event_of(pcs);
  json["pcs"] = to_json(catalog, pcs);
}

}  // namespace refprof
