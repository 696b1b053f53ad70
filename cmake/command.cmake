find_package(PkgConfig REQUIRED)
pkg_check_modules(TOOL_LIBRARIES REQUIRED IMPORTED_TARGET jansson libutf8proc stb zlib)
# Only its header: src/tools/input/sound.c loads it when a sound is read.
pkg_check_modules(SNDFILE REQUIRED sndfile)

add_library(tenon_tools STATIC ${tool_sources})
target_include_directories(tenon_tools PUBLIC src PRIVATE ${SNDFILE_INCLUDE_DIRS})
target_link_libraries(tenon_tools PUBLIC tenon PkgConfig::TOOL_LIBRARIES Threads::Threads
                                         ${CMAKE_DL_LIBS})

file(GLOB page_files CONFIGURE_DEPENDS src/jobs/report/page/*)
set(page_table ${PROJECT_BINARY_DIR}/report_page.c)
add_custom_command(
  OUTPUT ${page_table}
  COMMAND ${CMAKE_COMMAND} "-DSOURCES=${page_files}" -DOUTPUT=${page_table}
          -DHEADER=jobs/report/page.h -DTABLE=tn_page_files -P
          ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${page_files} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  COMMENT "Embedding the report's page"
  VERBATIM)
target_sources(tenon_tools PRIVATE ${page_table})

file(GLOB command_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(tenon_command ${command_sources})
set_target_properties(tenon_command PROPERTIES OUTPUT_NAME tenon)
target_link_libraries(tenon_command PRIVATE tenon_tools)
