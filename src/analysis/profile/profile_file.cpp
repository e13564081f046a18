// Stores a profile as one message in compressed chunks, and checks every index when it reads one.
#include "analysis/profile/profile_file.h"

#include "analysis/profile/event_counts.h"
#include "base/chunk_file.h"
#include "base/message.h"

namespace refprof {

// The stored form: see base/message.h before changing any of these.
static auto fields(Profile& it) {
  return std::tie(it.options.references, it.options.streams, it.runs, it.catalog, it.loads,
                  it.stores, it.references_by_pc, it.threshold, it.signatures, it.signature_flow,
                  it.streams, it.stream_flow, it.unnamed_references, it.samples, it.cuts,
                  it.machine, it.costs);
}
static auto fields(Cuts& it) { return std::tie(it.version, it.unread_modules); }
static auto fields(UseCost& it) { return std::tie(it.pc, it.origin, it.field, it.cost); }
static auto fields(Cost& it) {
  return std::tie(it.references, it.l1_misses, it.l2_misses, it.l3_misses, it.tlb_misses,
                  it.stall_ns, it.watched_misses, it.used_bytes);
}
static auto fields(SampledPlace& it) {
  return std::tie(it.pc, it.own_call, it.in_loop, it.loop_head, it.cpu_ns, it.accesses);
}
static auto fields(ReferenceOptions& it) {
  return std::tie(it.skip, it.limit, it.keep_stack, it.granularity, it.thread, it.sample_percent,
                  it.burst);
}
static auto fields(StreamOptions& it) {
  return std::tie(it.engine, it.min_length, it.max_length, it.coverage, it.threshold);
}
static auto fields(Run& it) {
  return std::tie(it.command, it.status.code, it.status.signal, it.truncated, it.warnings,
                  it.allocations, it.references, it.unsampled_accesses, it.shedding, it.sources,
                  it.child_signal, it.has_sanitizer, it.recorder);
}
static auto fields(Shedding& it) { return std::tie(it.limit_bytes, it.times, it.lost_heat_bound); }
static auto fields(Catalog& it) { return std::tie(it.modules, it.instructions, it.origins); }
static auto fields(Module& it) { return std::tie(it.path, it.identity); }
static auto fields(Instruction& it) {
  return std::tie(it.pc.module, it.pc.offset, it.frames, it.mark.shape, it.mark.function_start,
                  it.mark.function_print, it.loop.head, it.loop.place);
}
static auto fields(Frame& it) { return std::tie(it.function, it.file, it.line); }
static auto fields(Origin& it) {
  return std::tie(it.kind, it.pc.module, it.pc.offset, it.place, it.allocations,
                  it.allocated_bytes);
}
static auto fields(Signature& it) {
  return std::tie(it.pcs, it.heat, it.streams, it.runs, it.touches, it.threads);
}
static auto fields(ThreadHeat& it) { return std::tie(it.thread, it.heat); }
static auto fields(Touch& it) { return std::tie(it.origin, it.heat); }
static auto fields(FlowEdge& it) { return std::tie(it.from, it.to, it.count); }
static auto fields(Stream& it) { return std::tie(it.signature, it.count, it.objects); }
static auto fields(StreamObject& it) { return std::tie(it.origin, it.address, it.counter); }

namespace {

constexpr size_t kMaxProfileBytes = size_t{2} << 30;

void require(bool holds, const char* fault) {
  if (!holds) fail("{}", fault);
}

bool is_amount(double value) { return value >= 0 && value < 0x1p100; }

void check_flow(const std::vector<FlowEdge>& edges, size_t nodes) {
  for (const FlowEdge& edge : edges) {
    require(edge.from < nodes && edge.to < nodes, "a flow edge has no node");
  }
}

void check_catalog(const Catalog& catalog) {
  for (const Instruction& instruction : catalog.instructions) {
    require(instruction.pc.module < catalog.modules.size(), "an instruction has no module");
  }
  for (const Origin& origin : catalog.origins) {
    require(origin.pc.module < catalog.modules.size(), "an origin has no module");
  }
}

void check_profile(const Profile& profile) {
  const Catalog& catalog = profile.catalog;
  check_catalog(catalog);
  require(!profile.runs.empty(), "it has no run");
  require(profile.references_by_pc.size() == catalog.instructions.size() &&
              std::ranges::all_of(profile.references_by_pc, is_amount),
          "its counts do not match its instructions");
  for (const Signature& signature : profile.signatures) {
    require(is_amount(signature.heat) && signature.heat > 0, "a signature has no heat");
    require(!signature.pcs.empty() && signature.pcs.size() <= kMaxStreamLength &&
                std::ranges::max(signature.pcs) < catalog.instructions.size(),
            "a signature's PCs are out of range");
    for (const ThreadHeat& share : signature.threads) {
      require(share.thread < profile.runs.front().references.size(),
              "a signature is in an unknown thread");
    }
    for (const Touch& touch : signature.touches) {
      require(touch.origin < catalog.origins.size() && is_amount(touch.heat),
              "a signature touches an unknown origin");
    }
  }
  for (const Stream& stream : profile.streams) {
    require(stream.signature < profile.signatures.size() &&
                stream.objects.size() == profile.signatures[stream.signature].pcs.size(),
            "a stream does not match its signature");
    for (const StreamObject& object : stream.objects) {
      require(object.origin < catalog.origins.size(), "an object has no origin");
    }
  }
  for (const SampledPlace& place : profile.samples) {
    require(std::max({place.pc, place.own_call, place.in_loop}) < catalog.instructions.size() &&
                is_amount(place.cpu_ns) && is_amount(place.accesses),
            "a sample is out of range");
  }
  for (UseCost use : profile.costs) {
    require(
        use.pc < catalog.instructions.size() &&
            (use.origin < catalog.origins.size() || use.origin == kUnknownOrigin) &&
            std::apply([](auto... parts) { return (is_amount(parts) && ...); }, fields(use.cost)),
        "a cost is out of range");
  }
  check_flow(profile.signature_flow, profile.signatures.size());
  check_flow(profile.stream_flow, profile.streams.size());
}

/// A file holds plain events as modules: see Catalog::exported_modules.
Profile with_exported_events(Profile profile) {
  Catalog& catalog = profile.catalog;
  for (Instruction& it : catalog.instructions) it.pc = catalog.exported_pc(it.pc);
  catalog.modules = catalog.exported_modules();
  return profile;
}

/// Undoes `with_exported_events`, if the catalog is of plain events.
void import_events(Catalog& catalog) {
  std::vector<Module>& modules = catalog.modules;
  if (modules.empty() || !modules.front().identity.starts_with(Catalog::kEventIdentity)) return;
  require(catalog.origins.empty(), "its plain events have origins");
  for (Module& module : modules) catalog.events.push_back(std::move(module.path));
  modules = std::vector<Module>(1);
  for (Instruction& it : catalog.instructions) it.pc = {0, it.pc.module};
}

}  // namespace

void write_profile(const Profile& profile, File& file) {
  const std::string message = profile.catalog.has_plain_events()
                                  ? encode_message(with_exported_events(profile))
                                  : encode_message(profile);
  if (message.size() > kMaxProfileBytes) {
    fail("{}: the profile is past the limit of 2 GiB; raise --threshold", file.name());
  }
  // Half the limit leaves room for a payload that does not compress.
  const size_t step = kProfileFormat.limit_bytes / 2;
  ChunkWriter chunks(file, kProfileFormat);
  for (size_t start = 0; start < message.size(); start += step) {
    chunks.write(std::string_view(message).substr(start, step), start + step >= message.size());
  }
}

Profile read_profile(Input& input) {
  ChunkReader chunks(input, kProfileFormat);
  std::string message;
  while (!chunks.finished()) {
    const std::optional<std::string> payload = chunks.read();
    if (!payload) chunks.fail_damaged("it is cut short");
    if (message.size() + payload->size() > kMaxProfileBytes) {
      chunks.fail_damaged("it is past the limit of 2 GiB");
    }
    message += *payload;
  }
  try {
    auto profile = decode_message<Profile>(message);
    check_profile(profile);
    import_events(profile.catalog);
    return profile;
  } catch (const Error& error) {
    chunks.fail_damaged(error.what());
  }
}

Profile read_profile(const std::filesystem::path& path) {
  File file = File::open(path);
  PeekedInput input(file, kMagicBytes - 1);
  if (kProfileFormat.magic.starts_with(input.start())) return read_profile(input);
  return parse_event_counts(input.read(kMaxEventCountBytes + 1), file.name());
}

}  // namespace refprof
