// Tells whether a run's binaries and source files have changed since the recording. Each answer is
// the start of a sentence that names the file, or nothing if all is well.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "program/objects/catalog.h"

namespace refprof {

std::optional<std::string> change_of(const Module& module);
std::optional<std::string> change_of(const SourceStamp& source);

/// A whole sentence for each of the run's binaries that has changed.
std::vector<std::string> notes_on_changed_modules(const CodeMap& code);

/// Judges a source file that has no stamp by its modification time. A missing file raises no doubt,
/// as the sources of libraries are seldom installed.
std::optional<std::string> doubt_about_source(const std::string& path, const Module& module);

/// Hashes those of the catalog's source files that exist and raise no doubt.
std::vector<SourceStamp> stamp_sources(const Catalog& catalog);

}  // namespace refprof
