# The unit tests for another CPU, run under qemu-user. TENON_CROSS_TESTS=engine builds only the
# layers that the kernel and plan tests need, and runs fewer of their random cases.
file(GLOB support_sources CONFIGURE_DEPENDS tests/unit/*.c)
set(test_sources ${support_sources})
list(FILTER support_sources EXCLUDE REGEX "/test_[^/]*$")
list(FILTER test_sources INCLUDE REGEX "/test_[^/]*$")
if(TENON_CROSS_TESTS STREQUAL engine)
  leave_out_of_library("/src/(api|compat|emit|formats|jobs|lite|lower|model|passes)/|/kernel_sources\\.c$")
  list(FILTER support_sources INCLUDE REGEX "/(testing|fences|net|random_graph|tosa_notation|trials)\\.c$")
  list(FILTER test_sources INCLUDE REGEX "/test_(kernels|byte_kernels|float_kernels|plan|plan_bytes|plan_rows|plan_steps)\\.c$")
  set(fewer_cases TENON_TEST_GRAPHS=150 TENON_TEST_PERCENT=50)
  # The tuned kernels are compiled as they ship.
  file(GLOB quick_sources src/kernels/portable/*.c)
  set_property(SOURCE ${quick_sources} APPEND PROPERTY COMPILE_OPTIONS -O1)
endif()

add_library(test_support STATIC ${support_sources} tests/cross/harness.c)
target_include_directories(test_support PUBLIC src tests/unit tests/cross)
target_link_libraries(test_support PUBLIC tenon -static)

# test_kernels takes the set that must be the best on that CPU, and tries only that one.
function(add_emulated_test program cpu)
  add_test(NAME ${program}_${cpu} COMMAND qemu-${CMAKE_SYSTEM_PROCESSOR} -cpu ${cpu}
                                          $<TARGET_FILE:${program}> ${ARGN})
  set_property(TEST ${program}_${cpu} PROPERTY ENVIRONMENT ${fewer_cases})
endfunction()

foreach(source ${test_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  if(NOT TENON_AARCH64)
    add_emulated_test(${name} cortex-a7)
  elseif(name STREQUAL test_kernels)
    add_emulated_test(${name} cortex-a53 neon)
    add_emulated_test(${name} cortex-a76 dotprod)
    add_emulated_test(${name} max i8mm)
  else()
    add_emulated_test(${name} cortex-a53)
    if(name MATCHES "^test_plan")
      add_emulated_test(${name} cortex-a76)
      add_emulated_test(${name} max)
    endif()
  endif()
endforeach()

add_executable(one_layer EXCLUDE_FROM_ALL tests/cross/one_layer.c)
target_include_directories(one_layer PRIVATE src)
target_link_libraries(one_layer PRIVATE tenon -static)
