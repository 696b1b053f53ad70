# Each tests/fuzz/fuzz_*.c is one libFuzzer program.

# Counting edges in arithmetic loops would cost most of the time and teach the fuzzer nothing.
file(GLOB_RECURSE hot_sources CONFIGURE_DEPENDS src/kernels/*.c src/base/*.c src/reference/runs.c
     src/reference/walk.c src/emit/text.c src/emit/weights.c)
set_property(SOURCE ${hot_sources} APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=fuzzer-no-link)
file(GLOB_RECURSE warm_sources CONFIGURE_DEPENDS src/reference/*.c src/plan/*.c src/emit/*.c src/ir/*.c)
set_property(SOURCE ${warm_sources} APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize-coverage=trace-cmp)
target_compile_options(tenon_objects PRIVATE -fsanitize=fuzzer-no-link -fno-sanitize-coverage=stack-depth)
target_compile_options(tenon_tools PRIVATE -fsanitize=fuzzer-no-link -fno-sanitize-coverage=stack-depth)

add_library(fuzz_support OBJECT tests/fuzz/harness.c tests/fuzz/pipeline.c tests/fuzz/mutate.c
                                tests/fuzz/mutate_flatbuffer.c tests/fuzz/files.c)
target_link_libraries(fuzz_support PUBLIC tenon_tools)
add_custom_target(fuzzers)

function(add_fuzz_program name)
  add_executable(${name} tests/fuzz/${name}.c)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY fuzzers)
  target_link_libraries(${name} PRIVATE ${ARGN})
  add_dependencies(fuzzers ${name})
endfunction()

file(GLOB fuzz_sources CONFIGURE_DEPENDS tests/fuzz/fuzz_*.c)
foreach(source ${fuzz_sources})
  get_filename_component(name ${source} NAME_WE)
  add_fuzz_program(${name} fuzz_support -fsanitize=fuzzer
                   -Wl,--wrap=tn_file_open,--wrap=tn_file_write,--wrap=tn_make_folder
                   -Wl,--wrap=tn_file_set_add
                   -Wl,--wrap=tn_fb_int,--wrap=tn_fb_float,--wrap=tn_fb_list,--wrap=tn_fb_child)
endforeach()
add_fuzz_program(write_seeds test_support)
