# Three libraries from the same objects. `tenon` has every name, for the command, the tests and the
# Python module. tenon::static and tenon::shared have only the public ones.
include(CheckCSourceCompiles)

add_library(tenon STATIC ${core_objects})
target_include_directories(tenon PUBLIC include)
target_link_libraries(tenon PUBLIC m Threads::Threads)

add_library(tenon_shared SHARED EXCLUDE_FROM_ALL ${core_objects})
target_link_libraries(tenon_shared PRIVATE m Threads::Threads)
# The interface only grows, so the soname does not follow the version.
set_target_properties(tenon_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)

# Visibility means nothing to an archive. So the objects are joined into one, whose hidden names
# can then be made local. Apple's linker does that as it joins them.
set(joined_object ${PROJECT_BINARY_DIR}/tenon${CMAKE_C_OUTPUT_EXTENSION})
separate_arguments(join_options NATIVE_COMMAND "${CMAKE_C_COMPILER_ARG1} ${CMAKE_C_FLAGS}")
list(FILTER join_options EXCLUDE REGEX "^(-fsanitize|--coverage|-fprofile)") # these add libraries
if(CMAKE_C_COMPILER_TARGET AND CMAKE_C_COMPILER_ID MATCHES Clang)
  list(APPEND join_options --target=${CMAKE_C_COMPILER_TARGET})
endif()
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 9)
  list(APPEND join_options -flinker-output=nolto-rel) # machine code, even under -flto
endif()
if(APPLE)
  foreach(architecture ${CMAKE_OSX_ARCHITECTURES})
    list(APPEND join_options -arch ${architecture})
  endforeach()
else()
  # A local name must not stay in a group that the final link may drop as a duplicate.
  function(check_group_option)
    set(CMAKE_REQUIRED_LINK_OPTIONS -Wl,--force-group-allocation)
    check_c_source_compiles("int main(void) { return 0; }" TENON_LINKER_RESOLVES_GROUPS)
  endfunction()
  check_group_option()
  if(TENON_LINKER_RESOLVES_GROUPS)
    list(APPEND join_options -Wl,--force-group-allocation)
  endif()
  set(hide_names COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${joined_object})
endif()
add_custom_command(
  OUTPUT ${joined_object}
  COMMAND ${CMAKE_C_COMPILER} ${join_options} -r -nostdlib -o ${joined_object} ${core_objects}
  ${hide_names}
  DEPENDS tenon ${core_objects}
  COMMENT "Hiding the static library's internal names"
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(tenon_static STATIC EXCLUDE_FROM_ALL ${joined_object})
target_link_libraries(tenon_static INTERFACE m Threads::Threads)

foreach(kind static shared)
  set_target_properties(tenon_${kind} PROPERTIES
    OUTPUT_NAME tenon EXPORT_NAME ${kind} LINKER_LANGUAGE C
    ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  target_include_directories(tenon_${kind} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  add_library(tenon::${kind} ALIAS tenon_${kind})
endforeach()
if(BUILD_SHARED_LIBS)
  add_library(tenon::tenon ALIAS tenon_shared)
else()
  add_library(tenon::tenon ALIAS tenon_static)
endif()
