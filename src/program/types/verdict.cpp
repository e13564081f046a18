// Tests each candidate against the objects' sizes and accesses, and then against the others.
#include "program/types/sighting.h"

#include <absl/strings/str_join.h>

#include <algorithm>

#include "base/error.h"
#include "program/types/flatten.h"
#include "program/types/spelling.h"
#include "program/types/type_system.h"

namespace refprof {
namespace {

constexpr uint64_t kScalarBytes = 8;
/// Compilers now and then narrow or merge accesses, so a few may disagree with the right type.
constexpr double kMaxDisagreement = 0.05;
/// A walk over this many elements shows an array, even if it does not reach the last.
constexpr uint64_t kConvincingElements = 8;
constexpr size_t kMaxNamedCandidates = 4;

enum class Shape : uint8_t { single, array, extended };

/// A type with all its sightings, strongest first.
struct Candidate {
  Die type;
  std::vector<Sighting> sightings;
  FlatType flat;
  bool is_record = false;
  Shape shape = Shape::single;
  uint64_t header_bytes = 0;
  /// The strongest sighting that places the type at the start of an object or element.
  const Sighting* support = nullptr;
  /// Why it cannot be the type; empty if it can.
  std::string objection;

  uint64_t size() const { return flat.layout.size_bytes; }
  bool is_from_merged_code() const { return sightings.front().witness == Witness::merged_code; }
  bool is_bytes() const { return !is_record && size() == 1; }

  /// The index of the field that has the byte at this offset in a block.
  std::optional<size_t> field_at(uint64_t offset) const {
    const std::vector<Field>& fields = flat.layout.fields;
    const uint64_t inner = within(offset);
    const size_t after =
        std::ranges::upper_bound(fields, inner, {}, &Field::offset) - fields.begin();
    if (after == 0) return std::nullopt;
    const bool is_open = shape == Shape::extended && after == fields.size();
    if (!is_open && inner - fields[after - 1].offset >= fields[after - 1].size_bytes) {
      return std::nullopt;
    }
    return after - 1;
  }
  uint64_t within(uint64_t offset) const {
    return shape == Shape::array ? (offset - header_bytes) % size() : offset - header_bytes;
  }
};

class Judge {
 public:
  Judge(TypeSystem& types, const HeapEvidence& evidence) : types_(types), evidence_(evidence) {}

  FoundType decide(std::vector<Sighting> sightings) {
    gather(std::move(sightings));
    if (candidates_.empty())
      return {.basis = "no typed pointer to these objects is in the debug info"};
    std::vector<const Candidate*> fitting;
    for (Candidate& candidate : candidates_) {
      examine(candidate);
      if (candidate.objection.empty()) fitting.push_back(&candidate);
    }
    std::vector<const Candidate*> best;
    for (const Candidate* candidate : fitting) {
      const auto beats = [&](const Candidate* other) { return supersedes(*other, *candidate); };
      if (std::ranges::none_of(fitting, beats)) best.push_back(candidate);
    }
    if (best.empty()) return refuse_all();
    if (best.size() == 1) {
      for (const Candidate& other : candidates_) {
        if (is_rival(other, *best.front())) best.push_back(&other);
      }
    }
    if (best.size() == 1) return accept(*best.front());
    if (best.size() == 2 && best.back()->size() == 0) {
      return {.basis = fmt::format("the objects are used as {} and as {}, which {}",
                                   best.front()->flat.layout.name, best.back()->flat.layout.name,
                                   best.back()->objection)};
    }
    const auto names = mapped(best, [](const Candidate* it) { return it->flat.layout.name; });
    return {.basis = "the objects are used as several types: " + list(names, ", ")};
  }

 private:
  void gather(std::vector<Sighting> sightings) {
    std::ranges::stable_sort(sightings, {}, &Sighting::witness);
    for (const Sighting& sighting : sightings) {
      if (!sighting.type || sighting.type.tag() == DW_TAG_subroutine_type) continue;
      // Rust points to types without a size where it hides the real one, as in `dyn Trait`.
      if (types_.language_of(sighting.type) == Language::rust &&
          types_.size_of(sighting.type) == 0) {
        continue;
      }
      skipped_bytes_ = std::max(skipped_bytes_, sighting.skipped_bytes);
      auto known = std::ranges::find_if(candidates_, [&](const Candidate& candidate) {
        return types_.same(candidate.type, sighting.type);
      });
      if (known == candidates_.end()) known = candidates_.insert(known, {sighting.type});
      if (types_.size_of(known->type) == 0) known->type = sighting.type;
      known->sightings.push_back(sighting);
    }
  }

  void examine(Candidate& candidate) {
    candidate.is_record = peel(candidate.type).is_record();
    candidate.objection = flaw_of(types_, candidate.type);
    if (!candidate.objection.empty()) {
      candidate.flat.layout.name = title_of(types_, candidate.type);
      return;
    }
    candidate.flat = flatten(types_, candidate.type);
    if (candidate.is_from_merged_code()) {
      candidate.objection = "is from code that the compiler merged for several types";
      return;
    }
    const auto skipped = static_cast<uint64_t>(skipped_bytes_);
    const std::string objection = try_place(candidate, skipped, false);
    if (objection.empty()) return;
    // new[] puts the count before elements that have a destructor.
    const uint64_t count_bytes = std::max(kScalarBytes, types_.alignment_of(candidate.type));
    const bool may_have_count =
        candidate.is_record && types_.language_of(candidate.type) == Language::c;
    if (may_have_count && try_place(candidate, skipped + count_bytes, true).empty()) return;
    candidate.objection = objection;
  }

  /// Tries the type after a header of this size. Returns why it does not fit, or nothing.
  std::string try_place(Candidate& candidate, uint64_t header_bytes, bool must_be_array) {
    candidate.header_bytes = header_bytes;
    const std::optional<Shape> shape = shape_of(candidate);
    if (!shape || (must_be_array && shape != Shape::array)) {
      return fmt::format("has {} bytes", candidate.size());
    }
    candidate.shape = *shape;
    const auto support = std::ranges::find_if(candidate.sightings, [&](const Sighting& sighting) {
      return sighting.offset >= static_cast<int64_t>(header_bytes) &&
             candidate.within(sighting.offset) == 0;
    });
    if (support == candidate.sightings.end()) return "is only a part of them";
    candidate.support = &*support;
    if (support->witness == Witness::hint) return "is only what the allocating function returns";
    if (support->witness == Witness::allocator) return {};
    if (shape == Shape::array && !is_walked(candidate)) return "may be only their first part";
    return agrees_with_uses(candidate) ? "" : "does not match the accesses";
  }

  std::optional<Shape> shape_of(const Candidate& candidate) const {
    const uint64_t size = candidate.size();
    const uint64_t header = candidate.header_bytes;
    if (evidence_.least_bytes < header || evidence_.most_bytes == header) return std::nullopt;
    const uint64_t least = evidence_.least_bytes - header;
    const uint64_t most = evidence_.most_bytes - header;
    if (least == size && most == size) return Shape::single;
    const bool divides =
        least % size == 0 && most % size == 0 && (header != 0 || evidence_.size_step % size == 0);
    if (candidate.flat.may_extend) {
      const Field& tail = candidate.flat.layout.fields.back();
      const bool is_array = tail.size_bytes != 0 && divides && is_walked(candidate);
      if (!is_array && least >= tail.offset) return Shape::extended;
    }
    return divides ? std::optional(Shape::array) : std::nullopt;
  }

  /// Whether an instruction steps through the objects by the size of the type. Sizes alone cannot
  /// tell an array from a larger type that starts with this one.
  bool is_walked(const Candidate& candidate) const {
    const uint64_t size = candidate.size();
    const uint64_t first_end = candidate.header_bytes + size;
    const bool is_result = candidate.sightings.front().witness <= Witness::result;
    return std::ranges::any_of(evidence_.uses, [&](const OffsetUse& use) {
      if (use.step == 0 || use.step % size != 0) return false;
      const bool is_typed =
          std::ranges::find(candidate.sightings, &use, &Sighting::use) != candidate.sightings.end();
      const bool is_long =
          use.most_offset + std::max<uint64_t>(size, use.size_bytes) >= evidence_.most_bytes ||
          use.most_offset - use.least_offset >= kConvincingElements * size;
      return is_long && (is_typed || (is_result && use.least_offset < first_end));
    });
  }

  static bool contradicts(const Candidate& candidate, const OffsetUse& use, uint64_t offset) {
    // Wider accesses are of vectors, which span fields and padding.
    if (use.size_bytes > kScalarBytes || offset < candidate.header_bytes) return false;
    const std::optional<size_t> index = candidate.field_at(offset);
    if (!index)
      return use.size_bytes < kScalarBytes && !candidate.field_at(offset + use.size_bytes - 1);
    const Field& field = candidate.flat.layout.fields[*index];
    const Content content = candidate.flat.contents[*index];
    if (content == Content::mixed) return false;
    const uint64_t skipped = candidate.within(offset) - field.offset;
    if (skipped != 0 && skipped + use.size_bytes > field.size_bytes) return true;
    if (content != Content::integer && use.size_bytes < std::min(field.size_bytes, kScalarBytes)) {
      return true;
    }
    return use.pointer_loads > use.count / 2 &&
           (content == Content::real || field.size_bytes < kScalarBytes);
  }

  bool agrees_with_uses(const Candidate& candidate) const {
    if (!candidate.is_record) return true;
    double all = 0;
    double against = 0;
    for (const OffsetUse& use : evidence_.uses) {
      all += static_cast<double>(use.count);
      // A loop over bytes or words, such as a hash, ignores fields.
      if (use.step != 0 && use.step == use.size_bytes && use.step < candidate.size()) continue;
      if (contradicts(candidate, use, use.least_offset) ||
          contradicts(candidate, use, use.most_offset)) {
        against += static_cast<double>(use.count);
      }
    }
    return against <= kMaxDisagreement * all;
  }

  /// Code may handle anything as bytes or words, and a type through a pointer to a part of it.
  bool supersedes(const Candidate& winner, const Candidate& loser) {
    if (&winner == &loser) return false;
    if (loser.support->witness == Witness::allocator && !loser.is_bytes()) return false;
    if (winner.support->witness == Witness::allocator && !winner.is_bytes() && !loser.is_record)
      return true;
    if (loser.is_record) return types_.contains(winner.type, loser.type);
    if (winner.is_record || loser.is_bytes() != winner.is_bytes()) {
      return winner.is_record || loser.is_bytes();
    }
    // The candidates are in the order of their strongest sightings, and all kinds of byte are one.
    if (loser.is_bytes()) return &winner < &loser;
    return winner.support->witness < loser.support->witness;
  }

  /// Whether `other` is a record that was seen in the objects, and for which the chosen type has no
  /// room.
  bool is_rival(const Candidate& other, const Candidate& chosen) {
    if (!other.is_record || types_.contains(chosen.type, other.type)) return false;
    if (other.size() == 0) {
      // A type that cannot be laid out may be the true one, unless it only adds the known header.
      return types_.contains(other.type, chosen.type) ? chosen.header_bytes == 0
                                                      : !chosen.is_record;
    }
    if (other.flat.layout.fields.empty() || other.is_from_merged_code()) return false;
    return std::ranges::any_of(other.sightings, [&](const Sighting& sighting) {
      const auto start = static_cast<uint64_t>(sighting.offset);
      if (sighting.witness == Witness::hint ||
          sighting.offset < static_cast<int64_t>(chosen.header_bytes) ||
          start + other.size() > evidence_.most_bytes) {
        return false;
      }
      const std::optional<size_t> field = chosen.field_at(start);
      return !field || chosen.flat.contents[*field] != Content::mixed;
    });
  }

  FoundType accept(const Candidate& candidate) const {
    REFPROF_ASSERT(candidate.objection.empty() && candidate.support != nullptr);
    FoundType found{candidate.flat.layout, "from " + candidate.support->source,
                    candidate.shape == Shape::array, candidate.header_bytes};
    if (candidate.shape == Shape::extended) {
      Field& tail = found.layout->fields.back();
      found.layout->size_bytes = evidence_.most_bytes - candidate.header_bytes;
      tail.size_bytes = found.layout->size_bytes - tail.offset;
    }
    return found;
  }

  FoundType refuse_all() const {
    const auto reasons = mapped(
        candidates_, [](const Candidate& it) { return it.flat.layout.name + " " + it.objection; });
    const std::string sizes =
        evidence_.least_bytes == evidence_.most_bytes
            ? std::to_string(evidence_.most_bytes)
            : fmt::format("{} to {}", evidence_.least_bytes, evidence_.most_bytes);
    return {.basis = fmt::format("no type is sure for objects of {} bytes: {}", sizes,
                                 list(reasons, "; "))};
  }

  static std::string list(std::vector<std::string> items, const char* separator) {
    if (items.size() > kMaxNamedCandidates + 1) {
      items[kMaxNamedCandidates] = fmt::format("and {} more", items.size() - kMaxNamedCandidates);
      items.resize(kMaxNamedCandidates + 1);
    }
    return absl::StrJoin(items, separator);
  }

  TypeSystem& types_;
  const HeapEvidence& evidence_;
  std::vector<Candidate> candidates_;
  int64_t skipped_bytes_ = 0;
};

}  // namespace

FoundType judge(TypeSystem& types, const HeapEvidence& evidence, std::vector<Sighting> sightings) {
  return Judge(types, evidence).decide(std::move(sightings));
}

}  // namespace refprof
