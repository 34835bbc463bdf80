# What `cmake --install` and CPack deliver.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The man page and the completions come from the same tables as --help.
add_executable(describe tools/package/describe.c)
target_link_libraries(describe PRIVATE vliw_core)
set(described ${PROJECT_BINARY_DIR}/share)
add_custom_command(OUTPUT ${described}/vliw.1 ${described}/vliw ${described}/_vliw
  COMMAND ${CMAKE_COMMAND} -E make_directory ${described}
  COMMAND describe man > ${described}/vliw.1
  COMMAND describe bash > ${described}/vliw
  COMMAND describe zsh > ${described}/_vliw
  DEPENDS describe)
add_custom_target(descriptions ALL DEPENDS ${described}/vliw.1)

# All that is installed, without the tests.
add_custom_target(installable)
add_dependencies(installable vliw libvliw descriptions)

install(TARGETS vliw)
install(TARGETS libvliw EXPORT vliwkit INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
if(TARGET vliw-import)
  # sched/c/helper.c looks for it here.
  install(TARGETS vliw-import DESTINATION libexec/vliwkit)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/libc DESTINATION libexec/vliwkit)
endif()
install(FILES ${described}/vliw.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${described}/vliw DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${described}/_vliw DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
install(FILES README.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/vliwkit)
install(EXPORT vliwkit NAMESPACE vliwkit:: FILE vliwkit-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(vliwkit-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/vliwkit-config-version.cmake DESTINATION ${package_folder})

# Paths are relative to the file itself, so that it is right under any prefix.
file(RELATIVE_PATH to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(WRITE ${PROJECT_BINARY_DIR}/vliwkit.pc
     "Name: vliwkit\nDescription: ${PROJECT_DESCRIPTION}\nVersion: ${PROJECT_VERSION}\n"
     "Cflags: -I\${pcfiledir}/${to_include}\nLibs: -L\${pcfiledir}/.. -lvliw\n")
install(FILES ${PROJECT_BINARY_DIR}/vliwkit.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The vliwkit authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS graphviz)
if(TARGET vliw-import)
  # Only C needs LLVM, so dpkg-shlibdeps is told to leave its packages out.
  set(llvm_libraries libllvm${VLIW_LLVM_VERSION} libclang1-${VLIW_LLVM_VERSION})
  string(JOIN ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS clang-${VLIW_LLVM_VERSION} ${llvm_libraries})
  list(TRANSFORM llvm_libraries PREPEND -x)
  set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_BINARY_DIR}/shlibdeps.cmake)
  file(WRITE ${CPACK_PROJECT_CONFIG_FILE} "set(SHLIBDEPS_EXECUTABLE dpkg-shlibdeps;${llvm_libraries})\n")
endif()
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Schedules C, kernels, dependency graphs and hand-packed programs for a machine\n"
    "described in YAML, simulates them, and compares them with proven bounds.")
string(JOIN "" CPACK_DEBIAN_PACKAGE_DESCRIPTION ${CPACK_DEBIAN_PACKAGE_DESCRIPTION})
include(CPack)
