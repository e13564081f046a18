// Checks which function of a call stack counts as the user's allocating one.
#include <gtest/gtest.h>

#include "program/objects/namer.h"

namespace refprof {
namespace {

/// The user's function, when each of these calls the one before it.
std::string user_among(const std::vector<std::string>& functions,
                       const std::string& file = "/src/program.cpp") {
  Catalog catalog{.modules = {{"/bin/program", "1"}}};
  std::vector<PcId> calls;
  for (const std::string& function : functions) {
    calls.push_back(static_cast<PcId>(calls.size()));
    catalog.instructions.push_back({{}, {{function, file, 1}}});
  }
  return functions.at(find_user_frame(catalog, calls).call);
}

TEST(UserFrame, SkipsWrappersOfTheAllocator) {
  for (const char* wrapper :
       {"xmalloc", "my_alloc", "Perl_safesysrealloc", "sqlite3MallocZero", "luaM_realloc_",
        "g_malloc0_n", "palloc0", "xstrdup", "Node::operator new", "Node::operator new []",
        "Pool::allocate", "mem::Arena<Node>::AllocateAligned", "alloc_or_die", "allocate_bytes",
        "checked_alloc<std::pair<a::b, c> >", "std::allocator<Node>::allocate", "xmemalign"}) {
    EXPECT_EQ(user_among({wrapper, "caller"}), "caller") << wrapper;
  }
}

TEST(UserFrame, KeepsFunctionsThatOnlySoundLikeThem) {
  for (const char* user : {"allocate_order", "alloc_node", "preallocate", "SmallOctree::insert",
                           "LocalLock::wait", "Tree<MallocAllocator>::insert", "RegAlloc::run",
                           "allocation_report", "Order::operator<", "new_order"}) {
    EXPECT_EQ(user_among({"xmalloc", user, "caller"}), user);
  }
}

TEST(UserFrame, TakesTheOutermostWrapperIfThereIsNothingElse) {
  EXPECT_EQ(user_among({"xmalloc", "my_alloc", "std::thread::run"}), "my_alloc");
}

TEST(UserFrame, KnowsRustsLibraryByItsSymbolsAlone) {
  EXPECT_EQ(user_among({"__rustc::__rdl_alloc", "<alloc::raw_vec::RawVecInner>::finish_grow",
                        "<T as alloc::slice::hack::ConvertVec>::to_vec",
                        "core::iter::traits::iterator::Iterator::collect", "core::Engine::start"},
                       ""),
            "core::Engine::start");
}

TEST(UserFrame, TakesTheOutermostFrameOfCallsThatEndInALibrary) {
  EXPECT_EQ(user_among({"alloc::alloc::alloc", "alloc::vec::Vec<T>::push"}),
            "alloc::vec::Vec<T>::push");
}

}  // namespace
}  // namespace refprof
