# What this checkout builds for itself, and a project that includes Tenon does not.

add_executable(classify examples/classify.c)
target_link_libraries(classify PRIVATE tenon)

# The least runtime for TFLite and Circle files, as TENON_LEAVE_OUT makes it.
add_public_objects(least_public tosa mlir writers builder dot_products)
add_executable(classify_least examples/classify.c $<TARGET_OBJECTS:least_public>)
target_link_libraries(classify_least PRIVATE tenon)

# The benchmark loads the whole public interface from this module.
add_library(tenon_bench MODULE bench/repeat.c)
set_target_properties(tenon_bench PROPERTIES PREFIX "")
target_link_libraries(tenon_bench PRIVATE -Wl,--whole-archive tenon -Wl,--no-whole-archive)

# For `make check WHAT=graphs`. It needs cmocka, so it is built only on request.
if(TENON_COMMAND)
  add_executable(compare_graphs EXCLUDE_FROM_ALL tests/fuzz/compare_graphs.c tests/fuzz/wide_graph.c
                 tests/fuzz/wide_layers.c tests/unit/random_graph.c tests/unit/testing.c)
  target_include_directories(compare_graphs PRIVATE tests/unit)
  target_link_libraries(compare_graphs PRIVATE tenon_tools cmocka)
endif()

# The command with another main, for tests/allocations/test_allocations.py.
if(TENON_COMMAND AND CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT SKBUILD)
  add_executable(fail_allocations tests/allocations/sweep.c $<TARGET_OBJECTS:tenon_command>)
  target_link_libraries(fail_allocations PRIVATE tenon_tools -Wl,--wrap=main)
  add_dependencies(fail_allocations tenon_command)
endif()
