# Shared, and with all else hidden, so that its users need none of refprof's dependencies.
add_library(refprof_api SHARED grammars.cpp profiles.cpp traces.cpp)
add_library(refprof::refprof ALIAS refprof_api)
refprof_compile_as_one(refprof_api)
set_target_properties(refprof_api PROPERTIES
  OUTPUT_NAME refprof EXPORT_NAME refprof VERSION ${PROJECT_VERSION} SOVERSION 1
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_compile_features(refprof_api PUBLIC cxx_std_20)
target_compile_definitions(refprof_api PRIVATE REFPROF_INTERNAL REFPROF_VERSION="${PROJECT_VERSION}")
target_compile_options(refprof_api PRIVATE ${REFPROF_WARNINGS})
target_link_libraries(refprof_api PRIVATE refprof_simulate refprof_foreign PUBLIC refprof_annotations)
target_link_options(refprof_api PRIVATE LINKER:--exclude-libs,ALL)

# The headers alone, which is all that annotations.h needs.
add_library(refprof_annotations INTERFACE)
add_library(refprof::annotations ALIAS refprof_annotations)
set_target_properties(refprof_annotations PROPERTIES EXPORT_NAME annotations)
target_include_directories(refprof_annotations INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
