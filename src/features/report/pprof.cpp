// Writes samples for pprof. Field numbers are those of profile.proto in github.com/google/pprof.
#include <absl/container/flat_hash_map.h>
#include <zlib.h>

#include <protozero/pbf_writer.hpp>

#include <map>
#include <set>

#include "base/error.h"
#include "features/report/samples.h"

namespace refprof {

namespace {

std::string gzipped(std::string_view bytes) {
  constexpr int kGzipWindowBits = MAX_WBITS + 16;
  z_stream stream{};
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, kGzipWindowBits, MAX_MEM_LEVEL,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  deflate(&stream, Z_FINISH);
  deflateEnd(&stream);
  if (stream.total_in != bytes.size()) fail("the profile is too large for the pprof format");
  packed.resize(stream.total_out);
  return packed;
}

/// Encodes one message. The id of a location or mapping is its instruction's or module's index + 1.
class PprofWriter {
 public:
  explicit PprofWriter(const Profile& profile) : profile_(profile) { intern(""); }

  std::string encode(const Samples& samples) && {
    for (const Measure& measure : samples.measures) {
      add_strings(message_, kSampleType, measure.name, measure.unit);
    }
    message_.add_int64(kDefaultSampleType, intern(samples.measures.front().name));
    for (const Run& run : profile_.runs) {
      if (!run.command.empty()) message_.add_int64(kComment, intern(shell_quote(run.command)));
    }
    std::set<PcId> pcs;
    for (const SampleRow& sample : samples.rows) {
      add_sample(sample);
      pcs.insert(sample.pc);
    }
    for (const PcId pc : pcs) add_location(pc);
    add_mappings();
    add_functions();
    for (const std::string& text : strings_) message_.add_string(kStringTable, text);
    return std::move(bytes_);
  }

 private:
  using Message = protozero::pbf_writer;
  enum ProfileField : protozero::pbf_tag_type {
    kSampleType = 1,
    kSample = 2,
    kMapping = 3,
    kLocation = 4,
    kFunction = 5,
    kStringTable = 6,
    kComment = 13,
    kDefaultSampleType = 14
  };

  int64_t intern(std::string_view text) {
    return find_or_append(string_ids_, std::string(text), strings_, std::string(text));
  }

  /// A ValueType and a Label both start with two strings.
  void add_strings(Message& parent, protozero::pbf_tag_type field, std::string_view first,
                   std::string_view second) {
    Message pair(parent, field);
    pair.add_int64(1, intern(first));
    pair.add_int64(2, intern(second));
  }

  void add_sample(const SampleRow& row) {
    Message sample(message_, kSample);
    sample.add_uint64(1, uint64_t{row.pc} + 1);
    sample.add_packed_int64(2, row.values.begin(), row.values.end());
    if (!row.site.empty()) add_strings(sample, 3, "site", row.site);
    if (!row.field.empty()) add_strings(sample, 3, "field", row.field);
  }

  void add_location(PcId id) {
    const Pc pc = profile_.catalog.exported_pc(profile_.catalog.instructions[id].pc);
    module_ends_[pc.module] = std::max(module_ends_[pc.module], pc.offset + 1);
    Message location(message_, kLocation);
    location.add_uint64(1, uint64_t{id} + 1);
    location.add_uint64(2, uint64_t{pc.module} + 1);
    location.add_uint64(3, pc.offset);
    for (const Frame& frame : named_frames(profile_.catalog, id)) {
      const FunctionKey key(profile_.catalog, id, frame);
      Message line(location, 4);
      line.add_uint64(1, functions_.try_emplace(key, functions_.size() + 1).first->second);
      line.add_int64(2, frame.line);
    }
  }

  /// pprof adds up the functions that have one name, whatever their ids and files.
  void add_functions() {
    std::set<FunctionKey> keys;
    for (const auto& [key, id] : functions_) keys.insert(key);
    for (const auto& [key, name] : distinct_names(keys)) {
      Message function(message_, kFunction);
      function.add_uint64(1, functions_.at(key));
      function.add_int64(2, intern(name));
      function.add_int64(4, intern(key.file));
    }
  }

  void add_mappings() {
    const std::vector<Module> modules = profile_.catalog.exported_modules();
    // pprof takes the first mapping for the program, so libraries go last.
    std::vector<std::pair<uint32_t, uint64_t>> ends(module_ends_.begin(), module_ends_.end());
    std::stable_partition(ends.begin(), ends.end(), [&](const auto& entry) {
      const std::string name = modules[entry.first].file_name();
      return !name.ends_with(".so") && name.find(".so.") == std::string::npos;
    });
    for (const auto& [index, end] : ends) {
      const Module& module = modules[index];
      Message mapping(message_, kMapping);
      mapping.add_uint64(1, uint64_t{index} + 1);
      mapping.add_uint64(3, end);
      mapping.add_int64(5, intern(module.path));
      // These flags say that the names and lines are present, so that pprof looks none up.
      for (const protozero::pbf_tag_type flag : {7, 8, 9, 10}) mapping.add_bool(flag, true);
    }
  }

  const Profile& profile_;
  std::string bytes_;
  Message message_{bytes_};
  std::vector<std::string> strings_;
  absl::flat_hash_map<std::string, int64_t> string_ids_;
  std::map<FunctionKey, uint64_t> functions_;
  std::map<uint32_t, uint64_t> module_ends_;
};

}  // namespace

std::string samples_as_pprof(const Profile& profile, const Samples& samples) {
  return gzipped(PprofWriter(profile).encode(samples));
}

}  // namespace refprof
