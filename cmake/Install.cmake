# refprof looks for the recorder and the pool library in ../libexec/refprof, so those two folders
# are fixed, and the whole may be moved.
include(CMakePackageConfigHelpers)

install(TARGETS refprof RUNTIME DESTINATION bin)
install(TARGETS refprof_agent refprof_supervisor_program refprof_recorder refprof_pools refprof_timer
        DESTINATION libexec/refprof)

install(TARGETS refprof_api refprof_annotations EXPORT refprof)
install(DIRECTORY include/refprof TYPE INCLUDE)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/refprof)
install(EXPORT refprof NAMESPACE refprof:: FILE refprof-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(refprof-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/refprof-config-version.cmake DESTINATION ${package_folder})

# The program describes itself, so these never differ from its --help.
set(described ${PROJECT_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${described}/refprof.1 ${described}/refprof.bash ${described}/_refprof
  COMMAND refprof describe man -o ${described}/refprof.1
  COMMAND refprof describe bash -o ${described}/refprof.bash
  COMMAND refprof describe zsh -o ${described}/_refprof
  DEPENDS refprof VERBATIM)
add_custom_target(refprof_described ALL DEPENDS ${described}/refprof.1)
install(FILES ${described}/refprof.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${described}/refprof.bash RENAME refprof
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${described}/_refprof DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)

# All that `cmake --install` needs, without the tests.
add_custom_target(refprof_installed)
add_dependencies(refprof_installed refprof refprof_api refprof_described)

set(manual ${CMAKE_INSTALL_DATADIR}/doc/refprof)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION ${manual})
install(FILES runtime/recorder/COPYING RENAME LICENSE.recorder DESTINATION ${manual})
install(DIRECTORY docs examples DESTINATION ${manual})

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The refprof project")
set(CPACK_PACKAGE_DESCRIPTION
    "refprof records an unmodified program, finds its hot data streams, says what
to change in the source, and can speed up the unchanged binary.")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/DebianLayout.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS graphviz)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS libc6-dbg)
include(CPack)
