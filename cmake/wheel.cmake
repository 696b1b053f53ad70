# What goes into the wheel, beside python/tenon.
install(TARGETS tenon_python LIBRARY DESTINATION tenon)
if(NOT APPLE)
  # Nothing but PyInit__native is exported, so no other zlib or Tenon in the process can clash.
  target_link_options(tenon_python PRIVATE -Wl,--exclude-libs,ALL)
endif()

if(NOT TENON_COMMAND)
  if(NOT missing_packages)
    set(missing_packages ${tool_packages})
    list(JOIN missing_packages " " missing_packages)
  endif()
  target_compile_definitions(tenon_python PRIVATE TN_MISSING_PACKAGES="${missing_packages}")
  configure_file(python/no_command.in no_command/tenon @ONLY)
  install(PROGRAMS ${PROJECT_BINARY_DIR}/no_command/tenon DESTINATION ${SKBUILD_SCRIPTS_DIR})
  return()
endif()
install(TARGETS tenon_command RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})

# The libraries are linked statically, so that the wheel needs no system package.
set(archives)
foreach(name jansson stb utf8proc z)
  find_library(TENON_ARCHIVE_${name} lib${name}.a HINTS ${TOOL_LIBRARIES_LIBRARY_DIRS})
  list(APPEND archives ${TENON_ARCHIVE_${name}})
endforeach()
set(wrap_stdin -Wl,--wrap=stdin) # see wrapped_stdin.c
set(wrapped_stdin ${PROJECT_SOURCE_DIR}/python/native/link/wrapped_stdin.c)

# Not every system has the archives, or has them fit for a shared object.
function(check_archives)
  file(READ ${wrapped_stdin} program)
  set(CMAKE_REQUIRED_LINK_OPTIONS -shared ${wrap_stdin} -Wl,--exclude-libs,ALL)
  set(CMAKE_REQUIRED_LIBRARIES -Wl,--whole-archive ${TENON_ARCHIVE_jansson}
                               ${TENON_ARCHIVE_utf8proc} -Wl,--no-whole-archive
                               -Wl,-u,inflate,-u,crc32 ${TENON_ARCHIVE_z})
  set(CMAKE_REQUIRED_FLAGS -fPIC)
  set(CMAKE_POSITION_INDEPENDENT_CODE OFF)
  check_c_source_compiles("${program}" TENON_ARCHIVES_LINK)
endfunction()
if(NOT archives MATCHES NOTFOUND)
  check_archives()
endif()
if(NOT TENON_ARCHIVES_LINK)
  message(WARNING "No static Jansson, stb, utf8proc and zlib: this wheel needs the shared ones")
  return()
endif()
set_property(TARGET PkgConfig::TOOL_LIBRARIES PROPERTY INTERFACE_LINK_LIBRARIES ${archives} m)
target_sources(tenon_python PRIVATE ${wrapped_stdin})
target_link_options(tenon_python PRIVATE ${wrap_stdin})

list(REMOVE_ITEM tool_packages libsndfile1-dev) # not linked
foreach(package ${tool_packages})
  install(FILES /usr/share/doc/${package}/copyright OPTIONAL RENAME ${package}.txt
          DESTINATION ${SKBUILD_METADATA_DIR}/licenses)
endforeach()
