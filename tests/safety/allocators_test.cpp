// Every public entry point of mimalloc, jemalloc and tcmalloc makes or ends an object. The shapes
// of the calls are those of the libraries' headers; programs/entry_points.c explains the letters.
#include <absl/strings/str_split.h>

#include <fmt/core.h>

#include "support/workspace.h"

namespace refprof {
namespace {

/// Each entry has functions' names, with spaces between them, and the shape that they share.
using CallShapes = std::vector<std::pair<std::string, std::string>>;

class EntryPoints : public testing::Test, protected Workspace {
 protected:
  void check(const std::string& library, const CallShapes& shapes) {
    Command record = command({"record", "-o", "/dev/null", "--trace", "trace", "--",
                              SAFETY_PROGRAMS "safety_entry_points"});
    record.environment["LD_PRELOAD"] = library;
    for (const auto& [names, shape] : shapes) {
      for (const std::string& name : Words(absl::StrSplit(names, ' '))) {
        record.arguments.push_back(fmt::format("{}:{}", name, shape));
      }
    }
    const CapturedRun ran = run_and_capture(record);
    ASSERT_TRUE(ran.status.succeeded()) << ran.err;
    EXPECT_EQ(heap_rows_within_mark(), ran.out);
  }

  std::string heap_rows_within_mark() const {
    std::string rows;
    int marks = 0;
    for (const auto line : absl::StrSplit(output({"dump", "trace", "--format", "csv"}), '\n')) {
      if (line.empty() || (line[0] != 'A' && line[0] != 'F')) continue;
      const Words cells = absl::StrSplit(line, ',');
      if (cells[2] == "7777") {
        ++marks;
      } else if (marks == 1) {
        rows += fmt::format("{},{},{}\n", cells[0], cells[1], cells[2]);
      }
    }
    EXPECT_EQ(marks, 2);
    return rows;
  }
};

TEST_F(EntryPoints, OfMimalloc) {
  check(REFPROF_MIMALLOC,
        {{"mi_malloc mi_zalloc mi_malloc_small mi_zalloc_small mi_valloc mi_pvalloc mi_new "
          "mi_new_nothrow __libc_malloc",
          "s>b"},
         {"mi_malloc_aligned mi_zalloc_aligned mi_malloc_aligned_at mi_zalloc_aligned_at "
          "mi_new_aligned mi_new_aligned_nothrow",
          "sa0>b"},
         {"mi_calloc mi_mallocn mi_new_n mi_calloc_aligned mi_calloc_aligned_at", "csa0>b"},
         {"mi_memalign mi_aligned_alloc _aligned_malloc", "as>b"},
         {"mi_posix_memalign __posix_memalign", "ras>b"},
         {"mi_realloc mi_reallocf reallocf mi_rezalloc mi_new_realloc mi_expand mi__expand "
          "mi_realloc_aligned mi_realloc_aligned_at mi_rezalloc_aligned mi_rezalloc_aligned_at",
          "psa0>b"},
         {"mi_reallocn mi_recalloc mi_reallocarray mi_new_reallocn mi_recalloc_aligned "
          "mi_recalloc_aligned_at mi_aligned_recalloc mi_aligned_offset_recalloc",
          "pcsa0>b"},
         {"mi_reallocarr reallocarr", "qcs>b"},
         {"mi_strdup mi_mbsdup mi_strndup", "ta>b"},
         {"mi_wcsdup", "w>b"},
         {"mi_realpath", "d0>b"},
         {"mi_dupenv_s", "r0e>b"},
         {"mi_heap_malloc mi_heap_zalloc mi_heap_malloc_small mi_heap_alloc_new "
          "mi_heap_malloc_aligned mi_heap_malloc_aligned_at mi_heap_zalloc_aligned "
          "mi_heap_zalloc_aligned_at",
          "hsa0>b"},
         {"mi_heap_calloc mi_heap_mallocn mi_heap_alloc_new_n mi_heap_calloc_aligned "
          "mi_heap_calloc_aligned_at",
          "hcsa0>b"},
         {"mi_heap_realloc mi_heap_reallocf mi_heap_rezalloc mi_heap_realloc_aligned "
          "mi_heap_realloc_aligned_at mi_heap_rezalloc_aligned mi_heap_rezalloc_aligned_at",
          "hpsa0>b"},
         {"mi_heap_reallocn mi_heap_recalloc mi_heap_recalloc_aligned mi_heap_recalloc_aligned_at",
          "hpcsa0>b"},
         {"mi_heap_strdup mi_heap_strndup", "hta>b"},
         {"mi_heap_realpath", "hd0>b"},
         {"mi_free mi_cfree vfree mi_free_size mi_free_size_aligned", "psa>-"},
         {"mi_free_aligned", "pa>-"}});
}

TEST_F(EntryPoints, OfJemalloc) {
  check("libjemalloc.so.2", {{"mallocx", "s0>b"},
                             {"rallocx", "ps0>b"},
                             {"xallocx", "ps00>n"},
                             {"dallocx", "p0>-"},
                             {"sdallocx", "ps0>-"}});
}

TEST_F(EntryPoints, OfTcmalloc) {
  check("libtcmalloc_minimal.so.4",
        {{"tc_malloc tc_malloc_skip_new_handler tc_valloc tc_pvalloc tc_new tc_new_nothrow "
          "tc_new_aligned tc_new_aligned_nothrow tc_newarray tc_newarray_nothrow "
          "tc_newarray_aligned tc_newarray_aligned_nothrow",
          "sa>b"},
         {"tc_calloc", "cs>b"},
         {"tc_memalign", "as>b"},
         {"tc_posix_memalign", "ras>b"},
         {"tc_realloc", "ps>b"},
         {"tc_free tc_cfree tc_delete tc_delete_nothrow tc_delete_aligned "
          "tc_delete_aligned_nothrow tc_deletearray tc_deletearray_nothrow tc_deletearray_aligned "
          "tc_deletearray_aligned_nothrow",
          "pa>-"},
         {"tc_free_sized tc_delete_sized tc_delete_sized_aligned tc_deletearray_sized "
          "tc_deletearray_sized_aligned",
          "psa>-"}});
}

TEST_F(EntryPoints, AreNotAProgramsOwnFunctionsOfTheSameName) {
  write("app.c",
        "long cell; long* mi_new(long n) { return &cell; } long* tc_new(long n) { return &cell; }\n"
        "int main(void) { *mi_new(8) = 0; return *tc_new(8); }");
  ASSERT_TRUE(run_and_capture({{"gcc", path("app.c"), "-o", path("app")}}).status.succeeded());
  output({"record", "-o", "profile", "--", "./app"});
  EXPECT_EQ(json({"report", "profile"}).at("allocations"), 0);
}

}  // namespace
}  // namespace refprof
