// The fixture that compares the types that refprof finds with what a program prints of them.
#pragma once

#include <absl/strings/str_split.h>
#include <gmock/gmock.h>

#include "base/file.h"
#include "support/errors.h"
#include "support/temporary_folder.h"
#include "types/observed_run.h"

namespace refprof {

using testing::HasSubstr;
using Row = std::vector<std::string>;

/// Builds and records a program that prints the truth about its objects (programs/oracle.h).
class TypedProgram : public testing::Test {
 protected:
  void shell(const std::string& script) {
    const CapturedRun result =
        run_and_capture({.arguments = {"sh", "-ec", script},
                         .environment = {{"ROOT", REFPROF_SOURCE_DIR},
                                         {"HERE", REFPROF_SOURCE_DIR "/tests/types/programs"}},
                         .folder = folder_.path()});
    if (!result.status.succeeded()) fail("{}: {}", script, result.err);
  }

  void build(const std::string& compiler, const std::string& sources) {
    shell(fmt::format(R"(gcc -c "$HERE/oracle.c"; {} -w -no-pie {} oracle.o -o program)", compiler,
                      sources));
  }
  void build_c(const std::string& compiler) {
    build(compiler, R"("$HERE/records.c" "$HERE/hidden.c")");
  }
  void build_cpp(const std::string& compiler) {
    build(compiler + " -std=c++17", R"("$HERE/classes.cpp" -lstdc++)");
  }

  void record(Row arguments = {}) {
    arguments.insert(arguments.begin(), folder_ / "program");
    File output = File::scratch();
    run_.emplace(Command{.arguments = arguments,
                         .descriptors = {{1, output.descriptor()}, {2, output.descriptor()}}});
    ASSERT_TRUE(run_->status.succeeded());
    printed_ = read_file(fmt::format("/proc/self/fd/{}", output.descriptor()));
    finder_.emplace(run_->catalog);
  }

  uint32_t program_module() const {
    const auto& modules = run_->catalog.modules;
    return static_cast<uint32_t>(std::ranges::find(modules, "program", &Module::file_name) -
                                 modules.begin());
  }

  /// The row is: kind, name, address, size, line.
  void check_object(const Row& row) {
    const uint64_t address = std::stoull(row[2]);
    noted_offset_ = 0;
    if (row[0].starts_with("global")) {
      found_ = finder_->of_global({program_module(), address});
    } else {
      const auto& [start, chain] = *run_->chain_of_block.lower_bound(address);
      found_ = finder_->of_heap(run_->chains.at(chain));
      noted_offset_ = address - start - found_.header_bytes;
      EXPECT_EQ(run_->user_frame(run_->chains.at(chain)).line, std::stoul(row[4]));
    }
    if (row[0].ends_with("unsure")) {
      EXPECT_FALSE(found_.layout) << found_.layout->name << ", " << found_.basis;
      for (const std::string& name : Row(absl::StrSplit(row[1], ','))) {
        EXPECT_THAT(found_.basis, HasSubstr(name));
      }
      return;
    }
    if (!found_.layout && may_be_unsure_) return;
    ASSERT_TRUE(found_.layout) << found_.basis;
    EXPECT_EQ(found_.layout->name, row[1]) << found_.basis;
    EXPECT_EQ(found_.layout->size_bytes, std::stoull(row[3]));
    EXPECT_EQ(found_.is_array, row[0].ends_with("array"));
    uint64_t end = 0;
    for (const Field& field : found_.layout->fields) {
      EXPECT_LE(end, field.offset) << field.name;
      EXPECT_EQ(field.offset % field.alignment, 0) << field.name;
      end = field.offset + field.size_bytes;
    }
    EXPECT_LE(end, found_.layout->size_bytes);
  }

  /// The row is: "field", name, offset, size, and a declaration unless any will do.
  void check_field(const Row& row) {
    if (!found_.layout) return;
    const auto field = std::ranges::find(found_.layout->fields, row[1], &Field::name);
    ASSERT_TRUE(field != found_.layout->fields.end()) << "in " << found_.layout->name;
    EXPECT_EQ(field->offset, noted_offset_ + std::stoll(row[2]));
    EXPECT_EQ(field->size_bytes, std::stoull(row[3]));
    EXPECT_EQ(field->declaration, row[4].empty() ? field->declaration : row[4]);
  }

  void record_and_check(size_t least_lines = 20) {
    record();
    const Row lines = absl::StrSplit(printed_, '\n', absl::SkipEmpty());
    ASSERT_GE(lines.size(), least_lines);
    for (const std::string& line : lines) {
      SCOPED_TRACE(line);
      const Row row = absl::StrSplit(line, '\t');
      ASSERT_EQ(row.size(), 5);
      row[0] == "field" ? check_field(row) : check_object(row);
    }
  }

  /// Why the types of what the function allocates are unsure, as they are after `change`.
  Row doubts_after(const std::string& change, const std::string& function) {
    shell(change);
    finder_.emplace(run_->catalog);
    Row doubts;
    for (const auto& [context, evidence] : run_->chains) {
      if (run_->user_frame(evidence).function != function) continue;
      const FoundType found = finder_->of_heap(evidence);
      doubts.push_back(found.layout ? "none" : found.basis);
    }
    return doubts;
  }

  auto look_up(const std::string& name) {
    return [this, name] { finder_->named(name); };
  }

  TemporaryFolder folder_;
  std::optional<ObservedRun> run_;
  std::optional<TypeFinder> finder_;
  std::string printed_;
  FoundType found_;
  uint64_t noted_offset_ = 0;
  bool may_be_unsure_ = false;
};

}  // namespace refprof
