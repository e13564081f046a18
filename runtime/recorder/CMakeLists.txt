# SPDX-License-Identifier: GPL-2.0-or-later

# A Valgrind tool is a static program without a C library, linked with Valgrind's core.
if(NOT valgrind_platform STREQUAL "amd64-linux")
  message(FATAL_ERROR "The recorder needs Valgrind for amd64-linux, not ${valgrind_platform}")
endif()

# Sanitizers, coverage and hardening flags all need a C library.
set(CMAKE_C_FLAGS "")
set(CMAKE_EXE_LINKER_FLAGS "")
set_directory_properties(PROPERTIES COMPILE_OPTIONS "" LINK_OPTIONS "")

add_executable(refprof_recorder
  ${PROJECT_SOURCE_DIR}/runtime/abi/allocator_names.c
  allocator.c allocator_symbols.c annotations.c blocks.c call_stacks.c
  core_overrides.c handshake.c heaps.c instrument.c mappings.c modules.c pool_objects.c processes.c
  regions.c ring.c stacks.c symbols.c threads.c tool.c x87.c)
set_target_properties(refprof_recorder PROPERTIES
  OUTPUT_NAME recorder
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/refprof
  UNITY_BUILD OFF)
target_include_directories(refprof_recorder PRIVATE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/runtime)
target_include_directories(refprof_recorder SYSTEM PRIVATE ${valgrind_INCLUDE_DIRS})
target_compile_definitions(refprof_recorder PRIVATE
  VGA_amd64=1 VGO_linux=1 VGP_amd64_linux=1 VGPV_amd64_linux_vanilla=1
  REFPROF_PLATFORM="${valgrind_platform}")
target_compile_options(refprof_recorder PRIVATE ${REFPROF_WARNINGS}
  -O2 -ffreestanding -fno-strict-aliasing -fno-stack-protector -fno-pie)
target_link_options(refprof_recorder PRIVATE
  -static -nodefaultlibs -nostartfiles
  LINKER:--undefined=_start,--build-id=none,-Ttext-segment=${valgrind_load_address}
  LINKER:--wrap=vgModuleLocal_read_debuginfo_dwarf3,--wrap=vgPlain_am_create_reservation
  LINKER:--wrap=vgModuleLocal_img_get
  LINKER:--wrap=sanityCheckIRSB,--wrap=do_iropt_BB,--wrap=vgPlain_kill_self
  LINKER:--wrap=vgPlain_should_we_trace_this_child,--wrap=vgPlain_env_setenv)
target_link_directories(refprof_recorder PRIVATE ${valgrind_LIBRARY_DIRS})
target_link_libraries(refprof_recorder PRIVATE ${valgrind_LIBRARIES} gcc-sup-${valgrind_platform})
