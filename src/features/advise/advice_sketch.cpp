// Puts together the few lines of code that show how to make a finding's change.
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>

#include "features/advise/sketch.h"
#include "features/show/places.h"

namespace refprof {

namespace {

/// By the files of its other code, or without those by the libraries that it is built on.
SourceLanguage language_of_module(const Catalog& catalog, uint32_t module) {
  std::array<size_t, 4> votes{};
  const auto vote = [&](SourceLanguage language) { ++votes[static_cast<size_t>(language)]; };
  for (const Instruction& instruction : catalog.instructions) {
    if (instruction.pc.module != module || instruction.frames.empty()) continue;
    const Frame& frame = instruction.frames.back();
    if (const auto language = language_of_file(frame.file)) vote(*language);
    if (frame.function.starts_with("core::") || frame.function.starts_with("alloc::"))
      return SourceLanguage::rust;
    if (absl::StrContains(frame.function, "::")) vote(SourceLanguage::cpp);
  }
  for (const Module& library : catalog.modules) {
    if (library.file_name().starts_with("libstdc++")) vote(SourceLanguage::cpp);
    if (library.file_name().starts_with("libgfortran")) vote(SourceLanguage::fortran);
  }
  return static_cast<SourceLanguage>(std::ranges::max_element(votes) - votes.begin());
}

/// A header may be C or C++, so the functions that it was inlined into decide.
SourceLanguage language_of(const Catalog& catalog, const Traversal& traversal, const Origin& origin,
                           bool is_of_allocation) {
  InlineChain frames = catalog.instructions[traversal.own_pc()].frames;
  frames.insert(is_of_allocation ? frames.begin() : frames.end(), origin.place);
  for (const Frame& frame : frames) {
    if (const std::optional<SourceLanguage> language = language_of_file(frame.file))
      return *language;
  }
  return language_of_module(catalog, catalog.instructions[traversal.own_pc()].pc.module);
}

/// Rust's debug info gives a type with its crate and modules, and Fortran's with its module.
std::string type_in_code(const std::string& name, SourceLanguage language) {
  if (name.empty()) return "Node";
  if (language != SourceLanguage::rust && language != SourceLanguage::fortran) return name;
  const size_t scope = name.rfind("::", name.find('<'));
  return scope == std::string::npos || absl::StrContains(name, " of ") ? name
                                                                       : name.substr(scope + 2);
}

}  // namespace

Sketch::Sketch(const Advice& whole, const Finding& one)
    : advice(whole),
      finding(one),
      traversal(advice.traversals[finding.traversal]),
      site(advice.sites[traversal.site]),
      origin(advice.profile.catalog.origins[site.origin]),
      language(language_of(advice.profile.catalog, traversal, origin,
                           finding.change.placement != Placement::unchanged)),
      type(type_in_code(site.layout.name, language)) {}

std::string Sketch::comment(const std::string& text) const {
  const std::string mark = is_in(SourceLanguage::fortran) ? "! " : "// ";
  return mark + absl::StrReplaceAll(text, {{"\n", "\n" + mark}});
}

std::string Sketch::member(uint32_t index) const {
  const Field& field = site.layout.fields[index];
  return field.declaration.empty() ? fmt::format("at_{:#x}", field.offset)
                                   : field.name.substr(0, field.name.find('|'));
}

std::vector<std::string> sketch_parts(const Advice& advice, const Finding& finding) {
  const Sketch sketch(advice, finding);
  const Change& change = finding.change;
  if (change.remedy != Remedy::none) {
    constexpr std::array kWriters{sketch_interchange, sketch_tiles,     sketch_fields,
                                  sketch_padding,     sketch_alignment, sketch_container};
    return {kWriters.at(static_cast<size_t>(change.remedy) - 1)(sketch)};
  }
  std::vector<std::string> parts;
  if (change.placement != Placement::unchanged) parts.push_back(sketch_placement(sketch));
  if (change.fields != FieldChange::none) parts.push_back(sketch_fields(sketch));
  if (change.prefetch_distance > 0) parts.push_back(sketch_prefetch(sketch));
  const auto has_stand_ins = [](const std::string& part) {
    return absl::StrContains(part, "Node") || absl::StrContains(part, "at_0x");
  };
  if (sketch.site.layout.name.empty() && std::ranges::any_of(parts, has_stand_ins))
    parts.insert(parts.begin(),
                 sketch.comment("Node and at_OFFSET stand for your type and its fields."));
  if (change.huge_pages) parts.push_back(sketch_huge_pages(sketch));
  return parts;
}

std::string sketch_text(const Advice& advice, const Finding& finding) {
  return fmt::format("{}", fmt::join(sketch_parts(advice, finding), "\n\n"));
}

}  // namespace refprof
