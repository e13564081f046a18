// What a study is asked to do. docs/study.md describes the file. All paths here are absolute.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "analysis/machine/shapes.h"
#include "analysis/streams/stream_options.h"
#include "input/foreign/any_trace.h"
#include "program/objects/reference.h"

namespace refprof {

struct EnvironmentVariable {
  std::string name;
  std::string value;
};

/// Where one input's references come from: a command if it has one, else a trace.
struct Workload {
  std::string trace;
  TraceFormat input_format = TraceFormat::automatic;
  std::vector<std::string> command;
  std::string folder;
  std::string stdin_path;
  /// The program's whole environment, sorted by name.
  std::vector<EnvironmentVariable> environment;
  int exit_status = 0;
  ReferenceOptions references;
  /// In bytes; 0 stands for the default of the machine that runs the job.
  uint64_t memory_limit = 0;
};

struct StudyInput {
  std::string name;
  Workload workload;
  /// Files and folders that the program reads, besides those that its arguments name.
  std::vector<std::filesystem::path> depends;
  /// Files that the program's arguments name, but that it writes.
  std::vector<std::filesystem::path> outputs;
};

struct StudyProgram {
  std::string name;
  std::vector<StudyInput> inputs;
};

/// Which profiles to make of each input.
struct ProfileGrid {
  std::vector<Engine> engines;
  /// Maximum lengths, ascending.
  std::vector<uint32_t> lengths;
  uint32_t min_length = StreamOptions().min_length;
  double coverage = StreamOptions().coverage;

  StreamOptions options(Engine engine, uint32_t length) const {
    return {engine, min_length, length, coverage};
  }
};

struct StudyOptions {
  ProfileGrid grid{{Engine::anchored}, {5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 100}};
  /// The maximum length at which merges, categories and prefetching are studied.
  uint32_t focus_length = 20;
  /// How many points of overlap a training set may lose, and still count as good enough.
  double tolerance = 5;
  bool simulate = true;
  CacheShape cache;
};

struct Manifest {
  StudyOptions options;
  std::vector<StudyProgram> programs;
};

/// An error names the line and the key. `engines`, unless empty, replace the manifest's.
Manifest read_manifest(const std::filesystem::path& path, const std::vector<Engine>& engines = {});

}  // namespace refprof
