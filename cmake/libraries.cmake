# Three libraries from the same objects. `tenon` has every name, for the command, the tests and the
# Python module. tenon::static and tenon::shared have only the public ones.
include(CheckCSourceCompiles)

add_library(tenon STATIC ${core_objects})
target_include_directories(tenon PUBLIC include)
target_link_libraries(tenon PUBLIC m Threads::Threads)

# The objects of the public functions and of the table of formats, less the parts that follow
# `target`. Linked before `tenon`, they draw from it only what they use, so never the emitter.
function(add_public_objects target)
  set(parts lite tosa mlir writers builder dot_products)
  set(unknown ${ARGN})
  list(REMOVE_ITEM unknown ${parts})
  if(unknown)
    message(FATAL_ERROR "Cannot leave out ${unknown}; the parts are ${parts}")
  endif()
  set(src ${PROJECT_SOURCE_DIR}/src)
  file(GLOB sources CONFIGURE_DEPENDS ${src}/api/*.c ${src}/model/formats/formats.c)
  file(GLOB builder CONFIGURE_DEPENDS ${src}/api/graph_builder.c ${src}/jobs/check_tosa.c
       ${src}/compat/operators/*.c)
  list(APPEND sources ${builder})
  if("builder" IN_LIST ARGN)
    list(REMOVE_ITEM sources ${builder})
  endif()
  if("writers" IN_LIST ARGN)
    list(REMOVE_ITEM sources ${src}/api/save.c)
  endif()
  string(TOUPPER "${ARGN}" definitions)
  list(TRANSFORM definitions PREPEND TN_WITHOUT_)
  if("dot_products" IN_LIST ARGN)
    list(APPEND sources ${choosers})
    list(APPEND definitions TN_NO_DOT_PRODUCTS)
  endif()
  add_library(${target} OBJECT EXCLUDE_FROM_ALL ${sources})
  target_include_directories(${target} PRIVATE include src)
  target_compile_definitions(${target} PRIVATE ${definitions})
endfunction()
add_public_objects(tenon_public ${TENON_LEAVE_OUT})

add_library(tenon_shared SHARED EXCLUDE_FROM_ALL $<TARGET_OBJECTS:tenon_public>)
target_link_libraries(tenon_shared PRIVATE tenon)
# The soname changes only when a documented program would break.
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
  COMMAND ${CMAKE_C_COMPILER} ${join_options} -r -nostdlib -o ${joined_object}
          $<TARGET_OBJECTS:tenon_public> $<TARGET_FILE:tenon>
  ${hide_names}
  DEPENDS tenon tenon_public $<TARGET_OBJECTS:tenon_public>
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
