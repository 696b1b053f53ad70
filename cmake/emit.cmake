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
