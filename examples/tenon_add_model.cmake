# tenon_add_model(NAME MODEL [SELFTEST] [OPTIONS ...])
#
# Makes a static library NAME of the model, and writes its C again whenever the model or the tenon
# command changes. OPTIONS go to `tenon emit-c`. Set TENON to the command if it is not on the PATH.
#
#   tenon_add_model(kws models/kws.tflite SELFTEST OPTIONS --max-ram 12000)
#   target_link_libraries(firmware PRIVATE kws)  # and #include "kws.h"
function(tenon_add_model name model)
  cmake_parse_arguments(PARSE_ARGV 2 arg SELFTEST "" OPTIONS)
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "tenon_add_model: put OPTIONS before ${arg_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT CMAKE_C_COMPILER_LOADED)
    message(FATAL_ERROR "tenon_add_model: the model is C; add C to project()'s languages")
  endif()
  find_program(TENON tenon NO_CMAKE_FIND_ROOT_PATH)
  if(NOT TENON)
    message(FATAL_ERROR "tenon_add_model: no tenon command found; set TENON to its path")
  endif()

  get_filename_component(model "${model}" ABSOLUTE)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/tenon/${name}")
  set(files .h .c _weights.c _kernels.h _kernels.c)
  if(arg_SELFTEST)
    list(APPEND files _selftest.c)
    list(APPEND arg_OPTIONS --selftest)
  endif()
  list(TRANSFORM files PREPEND "${folder}/${name}")

  add_custom_command(
    OUTPUT ${files}
    COMMAND "${TENON}" emit-c "${model}" -o "${folder}" --name ${name} ${arg_OPTIONS}
    DEPENDS "${model}" "${TENON}"
    COMMENT "Compiling ${name} to C"
    VERBATIM)
  add_library(${name} STATIC ${files})
  target_include_directories(${name} PUBLIC "${folder}")
  if(CMAKE_C_COMPILER_ID MATCHES "^(GNU|Clang)$" AND NOT MSVC)
    target_link_libraries(${name} PUBLIC m) # for float operators; an integer model takes none of it
  endif()
endfunction()
