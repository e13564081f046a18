// Turns a profile into samples, and gives distinct names to functions that share one.
#include "features/report/samples.h"

#include "features/show/places.h"

namespace refprof {

namespace {

constexpr Measure kHotReferences{"hot", "count", "Loads and stores in hot data streams"};

/// Divides the hot heat among pairs of instruction and origin. A signature lists its origins, but
/// only its kept streams say which instruction touched which. The heat of its other streams goes to
/// the one origin that has heat left, or to kUnknownOrigin if several have.
std::map<std::pair<PcId, OriginId>, double> heat_by_pc_and_origin(const Profile& profile) {
  std::vector<std::vector<const Stream*>> streams(profile.signatures.size());
  for (const Stream& stream : profile.streams) streams[stream.signature].push_back(&stream);
  std::map<std::pair<PcId, OriginId>, double> heat;
  for (size_t index = 0; index < profile.signatures.size(); ++index) {
    Signature rest = profile.signatures[index];
    for (const Stream* stream : streams[index]) {
      const auto count = static_cast<double>(stream->count);
      for (size_t step = 0; step < rest.pcs.size(); ++step) {
        heat[{rest.pcs[step], stream->objects[step].origin}] += count;
        add_touch(rest, {stream->objects[step].origin, -count});
        rest.heat -= count;
      }
    }
    if (rest.heat <= 0) continue;
    std::erase_if(rest.touches, [](const Touch& touch) { return touch.heat <= 0; });
    const OriginId origin = rest.touches.size() == 1 ? rest.touches[0].origin : kUnknownOrigin;
    for (const PcId pc : rest.pcs) {
      heat[{pc, origin}] += rest.heat / static_cast<double>(rest.pcs.size());
    }
  }
  return heat;
}

/// Ways to say where a function is, from the shortest to one that no other function shares.
std::array<std::string, 5> places_of(const FunctionKey& function) {
  const auto last_part = [](const std::string& path) { return path.substr(path.rfind('/') + 1); };
  const auto both = [](const std::string& file, const std::string& module) {
    return file.empty() ? module : file + " in " + module;
  };
  const std::string file = last_part(function.file);
  const std::string module = last_part(function.module_path);
  return {file, module, both(file, module), function.file,
          both(function.file, function.module_path)};
}

/// The index among `places_of` of the first way that tells these functions apart.
size_t telling_place(std::span<const FunctionKey> functions) {
  for (size_t way = 0;; ++way) {
    std::set<std::string> places;
    for (const FunctionKey& function : functions) places.insert(places_of(function)[way]);
    const bool is_last = way + 1 == places_of(functions.front()).size();
    if (is_last || (places.size() == functions.size() && !places.contains(""))) return way;
  }
}

}  // namespace

std::map<FunctionKey, std::string> distinct_names(const std::set<FunctionKey>& functions) {
  std::map<std::string, std::vector<FunctionKey>> by_name;
  for (const FunctionKey& function : functions) by_name[function.name].push_back(function);
  std::map<FunctionKey, std::string> names;
  for (const auto& [name, namesakes] : by_name) {
    const size_t way = telling_place(namesakes);
    for (const FunctionKey& function : namesakes) {
      names[function] =
          namesakes.size() == 1 ? name : fmt::format("{} ({})", name, places_of(function)[way]);
    }
  }
  return names;
}

Samples samples_of(const Profile& profile) {
  const Catalog& catalog = profile.catalog;
  Samples samples{{kAllReferences, kHotReferences}};
  std::vector<double> cold = profile.references_by_pc;
  Rounder rounder;
  for (const auto& [key, heat] : heat_by_pc_and_origin(profile)) {
    const auto [pc, origin] = key;
    cold[pc] -= heat;
    const int64_t count = rounder.next(heat);
    if (count == 0) continue;
    samples.rows.push_back(
        {.pc = pc,
         .site = origin == kUnknownOrigin ? "" : describe(catalog, catalog.origins[origin]),
         .values = {count, count}});
  }
  for (const PcId pc : ids_below<PcId>(cold.size())) {
    const int64_t count = rounder.next(std::max(cold[pc], 0.0));
    if (count > 0) samples.rows.push_back({.pc = pc, .values = {count, 0}});
  }
  return samples;
}

InlineChain named_frames(const Catalog& catalog, PcId pc) {
  const Instruction& instruction = catalog.instructions[pc];
  InlineChain frames = instruction.frames.empty() ? InlineChain(1) : instruction.frames;
  for (Frame& frame : frames) {
    if (frame.function.empty()) frame.function = describe(catalog, instruction.pc, {});
  }
  return frames;
}

}  // namespace refprof
