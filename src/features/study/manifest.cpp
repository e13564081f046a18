// Reads a manifest, and gives each input the keys that it inherits from its program and the top.
#include "features/study/manifest.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "base/amount.h"
#include "base/file.h"
#include "base/lists.h"
#include "base/programs.h"
#include "features/study/toml_section.h"

namespace refprof {

namespace {

namespace fs = std::filesystem;
using Keys = std::vector<std::string>;
using Environment = std::map<std::string, std::string>;

/// Adds the keys that may stand at the top, in a program or in an input. The nearest one counts.
Keys analysis_keys_and(Keys keys) {
  keys.insert(keys.end(), {"memory_limit", "sample", "burst"});
  return keys;
}

/// Adds the keys that a program passes on to its inputs, unless an input has its own.
Keys run_keys_and(Keys keys) {
  keys.insert(keys.end(),
              {"command", "arguments", "stdin", "folder", "environment", "inherit", "exit_status",
               "depends", "outputs", "trace", "input_format", "skip", "limit"});
  return analysis_keys_and(std::move(keys));
}

template <typename Enum>
Enum choose(const TomlValue& value, const std::vector<Enum>& choices) {
  std::string names;
  for (const Enum choice : choices) {
    if (absl::AsciiStrToLower(value.text()) == name_of(choice)) return choice;
    names += fmt::format(" {}", name_of(choice));
  }
  value.reject(fmt::format("'{}' is none of:{}", value.text(), names));
}

std::vector<TomlValue> at_least_one(const TomlValue& list) {
  std::vector<TomlValue> items = list.items();
  if (items.empty()) list.reject("the list is empty");
  return items;
}

uint32_t read_length(const TomlValue& value) {
  return static_cast<uint32_t>(value.count(1, kMaxStreamLength));
}

/// The key that an error names if the stream lengths do not fit together.
const TomlValue* length_culprit(const TomlSection& top) {
  for (const char* key : {"min_length", "lengths", "focus_length"}) {
    if (const TomlValue* value = top.find(key)) return value;
  }
  return nullptr;
}

StudyOptions read_options(const TomlSection& top, const std::vector<Engine>& engines) {
  StudyOptions options;
  ProfileGrid& grid = options.grid;
  if (const TomlValue* list = top.find("engines")) {
    grid.engines.clear();
    for (const TomlValue& item : at_least_one(*list)) {
      grid.engines.push_back(choose<Engine>(item, {Engine::anchored, Engine::sequitur}));
    }
  }
  if (!engines.empty()) grid.engines = engines;
  if (const TomlValue* list = top.find("lengths")) {
    grid.lengths.clear();
    for (const TomlValue& item : at_least_one(*list)) grid.lengths.push_back(read_length(item));
  }
  if (const TomlValue* it = top.find("focus_length")) options.focus_length = read_length(*it);
  if (const TomlValue* it = top.find("min_length")) grid.min_length = read_length(*it);
  if (const TomlValue* it = top.find("coverage")) grid.coverage = it->number(0.01, 100);
  if (const TomlValue* it = top.find("tolerance")) options.tolerance = it->number(0, 100);
  if (const TomlValue* it = top.find("simulate")) options.simulate = it->flag();
  if (const TomlValue* it = top.find("cache")) {
    const std::string shape = it->text();
    options.cache = it->blame([&] { return parse_hierarchy(shape); }).levels.front();
  }
  grid.lengths.push_back(options.focus_length);
  grid.lengths = sorted_distinct(grid.lengths);
  grid.engines = sorted_distinct(grid.engines);
  if (const TomlValue* culprit = length_culprit(top)) {
    culprit->blame([&] { validate(grid.options(grid.engines.front(), grid.lengths.front())); });
  }
  return options;
}

/// The program's path. A name that is not found is kept, so that its job fails and says so.
std::string locate_program(const std::string& name, const std::string& search_path,
                           const fs::path& folder) {
  if (name.find('/') != std::string::npos) return name;
  Command command{.arguments = {name}, .folder = folder};
  command.environment["PATH"] = search_path;
  try {
    return find_program(command).string();
  } catch (const Error&) {
    return name;
  }
}

/// Reads one input from its own keys, those of its program, and those at the top.
class InputReader {
 public:
  InputReader(const TomlSection& top, const TomlSection& program, const TomlValue& entry,
              fs::path home)
      : top_(top), program_(program), entry_(entry), home_(std::move(home)) {
    if (entry.is_table()) own_ = TomlSection(entry, run_keys_and({"name"}));
    const TomlValue* name = entry.is_table() ? own_.find("name") : &entry;
    if (name == nullptr) entry.reject("this input has no name");
    name_ = name->text();
  }

  StudyInput read() const {
    StudyInput input{name_};
    Workload& workload = input.workload;
    // An input's own trace or command replaces either of its program's.
    const bool has_own = own_.find("trace") != nullptr || own_.find("command") != nullptr;
    const TomlSection& source = has_own ? own_ : program_;
    if (const TomlValue* trace = source.find("trace")) {
      for (const char* key : {"command", "arguments", "stdin", "environment"}) {
        const TomlValue* useless = own_.find(key) != nullptr ? own_.find(key) : source.find(key);
        if (useless != nullptr) useless->reject("it does not go with a trace");
      }
      workload.trace = path_of(*trace, home_);
      if (const TomlValue* it = find("input_format")) {
        workload.input_format = choose(*it, all_trace_formats());
      }
    } else if (const TomlValue* command = source.find("command")) {
      read_run(*command, input);
    } else {
      entry_.reject(fmt::format("'{}' has neither a command nor a trace", name_));
    }
    read_window(workload.references);
    read_analysis(workload);
    return input;
  }

 private:
  const TomlValue* find(const std::string& key) const {
    for (const TomlSection* section : {&own_, &program_, &top_}) {
      if (const TomlValue* value = section->find(key)) return value;
    }
    return nullptr;
  }

  /// The program's items, then the input's.
  std::vector<TomlValue> collect(const std::string& key) const {
    std::vector<TomlValue> items;
    for (const TomlValue* list : {program_.find(key), own_.find(key)}) {
      if (list != nullptr) std::ranges::copy(list->items(), std::back_inserter(items));
    }
    return items;
  }

  std::string expand(const TomlValue& value) const {
    return absl::StrReplaceAll(value.text(), {{"{{input}}", "{input}"}, {"{input}", name_}});
  }

  fs::path path_of(const TomlValue& value, const fs::path& base) const {
    if (value.text().empty()) value.reject("the path is empty");
    return base / expand(value);
  }

  void add_words(const TomlValue& list, std::vector<std::string>& words) const {
    if (!list.is_list()) list.reject(R"(no shell splits it, so give a list, as in ["a", "b c"])");
    for (const TomlValue& word : list.items()) words.push_back(expand(word));
  }

  Environment read_environment() const {
    Environment variables;
    const auto set = [&](const TomlValue& place, const std::string& name, const char* value) {
      if (name.empty() || name.find('=') != std::string::npos) {
        place.reject(fmt::format("'{}' is not the name of a variable", name));
      }
      if (value != nullptr) variables[name] = value;
    };
    for (const TomlValue& name : collect("inherit")) {
      set(name, name.text(), std::getenv(name.text().c_str()));
    }
    for (const TomlValue& table : collect("environment")) {
      for (const TomlValue& entry : table.entries()) set(entry, entry.key(), expand(entry).c_str());
    }
    return variables;
  }

  void read_run(const TomlValue& command, StudyInput& input) const {
    Workload& workload = input.workload;
    add_words(command, workload.command);
    if (workload.command.empty() || workload.command[0].empty()) command.reject("it is empty");
    if (const TomlValue* it = find("arguments")) add_words(*it, workload.command);
    const fs::path folder = find("folder") != nullptr ? path_of(*find("folder"), home_) : home_;
    workload.folder = folder;
    workload.stdin_path = find("stdin") != nullptr ? path_of(*find("stdin"), folder) : "/dev/null";
    if (const TomlValue* it = find("exit_status")) workload.exit_status = int(it->count(0, 255));
    for (const TomlValue& it : collect("depends")) input.depends.push_back(path_of(it, folder));
    for (const TomlValue& it : collect("outputs")) input.outputs.push_back(path_of(it, folder));

    // The environment changes what a program does, so it is the same for every user and node.
    Environment variables = read_environment();
    const bool has_path = !variables.try_emplace("PATH", "/usr/local/bin:/usr/bin:/bin").second;
    variables.try_emplace("TMPDIR", "/tmp");
    for (const auto& [name, value] : variables) workload.environment.push_back({name, value});
    const char* users_path = has_path ? nullptr : std::getenv("PATH");
    workload.command[0] = locate_program(
        workload.command[0], users_path != nullptr ? users_path : variables["PATH"], folder);
  }

  void read_window(ReferenceOptions& references) const {
    if (const TomlValue* it = find("skip")) references.skip = it->count(0, UINT64_MAX);
    if (const TomlValue* it = find("limit")) references.limit = it->count(1, UINT64_MAX);
    if (const TomlValue* it = find("keep_stack")) references.keep_stack = it->flag();
    if (const TomlValue* it = find("granularity")) {
      references.granularity = choose<Granularity>(*it, {Granularity::object, Granularity::line});
    }
  }

  void read_analysis(Workload& workload) const {
    if (const TomlValue* it = find("memory_limit")) {
      const std::string size = it->text();
      workload.memory_limit = it->blame([&] { return parse_memory_limit_bytes(size); });
    }
    if (const TomlValue* it = find("sample")) {
      const std::string share = it->is_number() ? fmt::to_string(it->number(0, 100)) : it->text();
      workload.references.sample_percent = it->blame([&] { return parse_sample_percent(share); });
    }
    if (const TomlValue* it = find("burst")) workload.references.burst = it->count(1, UINT64_MAX);
  }

  const TomlSection& top_;
  const TomlSection& program_;
  const TomlValue& entry_;
  fs::path home_;
  TomlSection own_;
  std::string name_;
};

template <typename Named>
void add_named(std::vector<Named>& list, Named added, const TomlValue& place) {
  if (added.name.empty()) place.reject("the name is empty");
  if (std::ranges::count(list, added.name, &Named::name) > 0) {
    place.reject(fmt::format("the name '{}' is taken already", added.name));
  }
  list.push_back(std::move(added));
}

StudyProgram read_program(const TomlSection& top, const TomlValue& table, const fs::path& home) {
  const TomlSection keys(table, run_keys_and({"name", "inputs", "keep_stack", "granularity"}));
  if (keys.find("name") == nullptr) table.reject("it has no name");
  if (keys.find("inputs") == nullptr) table.reject("it has no inputs");
  StudyProgram program{keys.find("name")->text()};
  for (const TomlValue& entry : at_least_one(*keys.find("inputs"))) {
    add_named(program.inputs, InputReader(top, keys, entry, home).read(), entry);
  }
  return program;
}

}  // namespace

Manifest read_manifest(const fs::path& path, const std::vector<Engine>& engines) {
  File file = File::open(path);
  const toml::table root = parse_toml(file.read_to_end(), file.name());
  const TomlSection top(
      {root, ""}, analysis_keys_and({"program", "engines", "lengths", "focus_length", "min_length",
                                     "coverage", "tolerance", "simulate", "cache"}));
  Manifest manifest{read_options(top, engines)};
  if (top.find("program") == nullptr) fail("{}: it has no [[program]]", file.name());
  const fs::path home = fs::canonical(fs::absolute(path).parent_path());
  for (const TomlValue& table : at_least_one(*top.find("program"))) {
    add_named(manifest.programs, read_program(top, table, home), table);
  }
  return manifest;
}

}  // namespace refprof
