// Reads each source file once, after checking it against the hash or build that was recorded.
#include "features/show/source_text.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "program/objects/changed_files.h"

namespace refprof {

namespace {

constexpr size_t kLongestSourceLine = 200;

std::vector<std::string> read_source_lines(const std::string& path) {
  std::vector<std::string> lines;
  // Reading a pipe or a device might never end.
  std::error_code unreadable;
  if (!std::filesystem::is_regular_file(path, unreadable)) return lines;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    absl::StripAsciiWhitespace(&line);
    std::ranges::replace(line, '\t', ' ');
    if (line.size() > kLongestSourceLine) {
      size_t end = kLongestSourceLine;
      while (end > 0 && (line[end] & 0xc0) == 0x80) --end;  // Inside a UTF-8 character.
      line = line.substr(0, end) + "...";
    }
    lines.push_back(line);
  }
  return lines;
}

}  // namespace

SourceText::SourceText(const Profile& profile) : catalog_(profile.catalog) {
  for (const Run& run : profile.runs) {
    for (const auto& [path, hash] : run.sources) recorded_hashes_.try_emplace(path, hash);
  }
}

std::vector<std::string> SourceText::read_if_unchanged(const std::string& path,
                                                       const Module& module) {
  const auto recorded = recorded_hashes_.find(path);
  const std::optional<std::string> change = recorded != recorded_hashes_.end()
                                                ? change_of(SourceStamp{path, recorded->second})
                                                : doubt_about_source(path, module);
  if (!change) return read_source_lines(path);
  notes_.push_back(*change + ", so its lines are not quoted");
  return {};
}

std::string SourceText::line_at(const Pc& pc, const Frame& frame) {
  if (frame.line == 0) return {};
  const auto [file, is_new] = files_.try_emplace(frame.file);
  if (is_new) file->second = read_if_unchanged(frame.file, catalog_.modules[pc.module]);
  return frame.line <= file->second.size() ? file->second[frame.line - 1] : std::string();
}

}  // namespace refprof
