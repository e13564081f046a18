set(sources arena.cpp latest_blocks.cpp owners.cpp pages.cpp pool_heap.cpp small_owners.cpp
            thread_pools.cpp)
list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
# A test builds them again under ThreadSanitizer.
set(REFPROF_POOL_CORE_SOURCES ${sources} CACHE INTERNAL "")

add_library(refprof_pool_core STATIC ${sources})
refprof_compile_as_one(refprof_pool_core)
target_link_libraries(refprof_pool_core PUBLIC refprof_abi)
target_compile_options(refprof_pool_core PRIVATE ${REFPROF_WARNINGS} -fno-exceptions)
set_target_properties(refprof_pool_core PROPERTIES POSITION_INDEPENDENT_CODE ON
                                                   CXX_VISIBILITY_PRESET hidden)
