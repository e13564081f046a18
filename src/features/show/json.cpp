// Prints JSON, and converts the entries of a catalog.
#include "features/show/json.h"

#include <fmt/core.h>

#include <cmath>

namespace refprof {

namespace {

Json place_to_json(const Catalog& catalog, const Pc& pc, const Frame& frame) {
  return with(
      {{"module", catalog.exported_path(pc)}, {"offset", hex(catalog.exported_pc(pc).offset)}},
      to_json(frame));
}

}  // namespace

std::string json_text(const Json& value) {
  return value.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string json_line(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json with(Json object, const Json& more) {
  object.update(more);
  return object;
}

std::string hex(uint64_t value) { return fmt::format("{:#x}", value); }

Json amount(double value) {
  return value == std::floor(value) && std::abs(value) < 0x1p63 ? Json(static_cast<int64_t>(value))
                                                                : Json(value);
}

Json to_json(const CacheShape& cache) {
  return {
      {"size_bytes", cache.size_bytes()}, {"ways", cache.ways}, {"line_bytes", cache.line_bytes}};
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
  return json_list(pcs, [&](PcId pc) { return to_json(catalog, catalog.instructions[pc]); });
}

Json to_json(const Catalog& catalog, const Origin& origin) {
  switch (origin.kind) {
    case RegionKind::heap:
      return with(
          with({{"kind", "heap"}}, place_to_json(catalog, origin.pc, origin.place)),
          {{"allocations", origin.allocations}, {"allocated_bytes", origin.allocated_bytes}});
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
  return json_list(catalog.origins, [&](const Origin& it) { return to_json(catalog, it); });
}

Json to_json(const std::vector<StreamObject>& objects) {
  return json_list(objects, [](const StreamObject& object) {
    Json json{{"origin", object.origin}, {"address", hex(object.address)}};
    if (object.counter != 0) json["counter"] = object.counter;
    return json;
  });
}

Json signature_name(const Catalog& catalog, std::span<const PcId> pcs) {
  const Json list = to_json(catalog, pcs);
  if (catalog.has_plain_events()) return {{"event", catalog.event_of(pcs)}, {"pcs", list}};
  return {{"pcs", list}};
}

}  // namespace refprof
