# What `make install` puts under the prefix. No installed file names the prefix, so it may move.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set_target_properties(tenon_static tenon_shared PROPERTIES EXCLUDE_FROM_ALL OFF)
install(TARGETS tenon_static tenon_shared EXPORT tenon
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/tenon TYPE INCLUDE)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/tenon)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tenon)
install(EXPORT tenon NAMESPACE tenon:: FILE tenon-targets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(${PROJECT_BINARY_DIR}/package/tenon-config-version.cmake
                                 COMPATIBILITY AnyNewerVersion)
install(FILES cmake/install/tenon-config.cmake examples/tenon_add_model.cmake
              ${PROJECT_BINARY_DIR}/package/tenon-config-version.cmake
        DESTINATION ${package_folder})

file(RELATIVE_PATH headers_from_libraries ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/install/tenon.pc.in package/tenon.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/tenon.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(TENON_COMMAND)
  install(TARGETS tenon_command)
endif()

# install_printed(FILE FOLDER ARGUMENTS...) installs what the command prints for the arguments.
function(install_printed file folder)
  set(path ${PROJECT_BINARY_DIR}/package/${file})
  add_custom_command(TARGET tenon_command POST_BUILD COMMAND tenon_command ${ARGN} > ${path}
                     BYPRODUCTS ${path} VERBATIM)
  install(FILES ${path} DESTINATION ${folder})
endfunction()

if(TENON_COMMAND AND (CMAKE_CROSSCOMPILING_EMULATOR OR NOT CMAKE_CROSSCOMPILING))
  install_printed(tenon.1 ${CMAKE_INSTALL_MANDIR}/man1 manual)
  install_printed(tenon ${CMAKE_INSTALL_DATAROOTDIR}/bash-completion/completions completion bash)
  install_printed(_tenon ${CMAKE_INSTALL_DATAROOTDIR}/zsh/site-functions completion zsh)
  install_printed(tenon.fish ${CMAKE_INSTALL_DATAROOTDIR}/fish/vendor_completions.d completion fish)
endif()
