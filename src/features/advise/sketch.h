// What the writers of a finding's sketch share. Each part of a sketch is a few lines of code.
#pragma once

#include "features/advise/advice_words.h"
#include "features/advise/source_syntax.h"

namespace refprof {

struct Sketch {
  Sketch(const Advice& whole, const Finding& one);

  /// The text for the program's language.
  std::string pick(std::string c, std::string cpp, std::string rust, std::string fortran) const {
    return std::array{std::move(c), std::move(cpp), std::move(rust),
                      std::move(fortran)}[static_cast<size_t>(language)];
  }
  /// Makes each line a comment.
  std::string comment(const std::string& text) const;
  bool is_in(SourceLanguage other) const { return language == other; }
  /// The name of one of the site's fields, in code.
  std::string member(uint32_t index) const;

  const Advice& advice;
  const Finding& finding;
  const Traversal& traversal;
  const Site& site;
  const Origin& origin;
  SourceLanguage language;
  /// The type of the site as code names it, or "Node" if it is unsure.
  std::string type;
};

// The layout of data.
std::string sketch_placement(const Sketch& sketch);
std::string sketch_fields(const Sketch& sketch);
std::string sketch_padding(const Sketch& sketch);
std::string sketch_alignment(const Sketch& sketch);
std::string sketch_container(const Sketch& sketch);
std::string sketch_huge_pages(const Sketch& sketch);

// Loops.
std::string sketch_interchange(const Sketch& sketch);
std::string sketch_tiles(const Sketch& sketch);
std::string sketch_prefetch(const Sketch& sketch);

}  // namespace refprof
