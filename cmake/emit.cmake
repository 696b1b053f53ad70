# The emitter prints the very kernel sources that the library is built from, so it carries them.
file(GLOB embedded_sources CONFIGURE_DEPENDS src/kernels/portable/*.[ch] src/kernels/cortex_m/*.[ch])
set(embedded_table ${PROJECT_BINARY_DIR}/kernel_sources.c)
add_custom_command(
  OUTPUT ${embedded_table}
  COMMAND ${CMAKE_COMMAND} "-DSOURCES=${embedded_sources}" -DOUTPUT=${embedded_table}
          -DHEADER=emit/sources.h -DTABLE=tn_kernel_sources -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${embedded_sources} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  COMMENT "Embedding the kernel sources"
  VERBATIM)
target_sources(tenon_objects PRIVATE ${embedded_table})

# src/emit/fields.c takes the structs' descriptions from every header that declares a kernel.
set(includes)
foreach(source ${embedded_sources})
  file(STRINGS ${source} declarations REGEX "^tn_kernel_function ")
  if(declarations AND source MATCHES "/(kernels/portable/[^/]*\\.h)$")
    string(APPEND includes "#include \"${CMAKE_MATCH_1}\"\n")
  endif()
endforeach()
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/generated/kernel_headers.h CONTENT "${includes}")
set_property(SOURCE src/emit/fields.c APPEND PROPERTY INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/generated)
