// Runs refprof's commands on programs/walks.c.
#pragma once

#include "support/workspace.h"

namespace refprof {

class Walks : public testing::Test, protected Workspace {
 protected:
  static constexpr const char* kTinyCaches = "--cache=8k,8,64+32k,8,64";

  /// The words, and then the program with these arguments.
  static Words on_walks(Words words, const std::string& ending = "0",
                        const std::string& nodes = "2000", const std::string& place = "heap") {
    words.insert(words.end(), {"--", SAFETY_PROGRAMS "safety_walks", nodes, place, ending});
    return words;
  }
};

}  // namespace refprof
