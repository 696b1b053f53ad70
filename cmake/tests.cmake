# Each tests/unit/test_*.c is one cmocka program. The other files there are shared by all of them.
find_package(PkgConfig REQUIRED)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support_sources CONFIGURE_DEPENDS tests/unit/*.c)
list(FILTER support_sources EXCLUDE REGEX "/test_[^/]*$")
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC src tests/unit)
target_link_libraries(test_support PUBLIC tenon PkgConfig::CMOCKA)
if(TENON_COMMAND)
  target_link_libraries(test_support PUBLIC tenon_tools)
endif()

file(GLOB test_sources CONFIGURE_DEPENDS tests/unit/test_*.c)
foreach(source ${test_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY unit)
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# The VNNI kernels on any CPU with AVX2. These objects come before the library, so they replace its.
if(TENON_X86_64 AND TENON_DOT_PRODUCTS)
  add_executable(test_kernels_vnni tests/unit/test_kernels.c tests/cross/emulated_avxvnni.c
                                   tests/cross/emulated_avx512vnni.c)
  set_property(SOURCE tests/cross/emulated_avxvnni.c tests/cross/emulated_avx512vnni.c
               PROPERTY COMPILE_OPTIONS -mavx2 -mfma -fwrapv -Wno-psabi)
  set_target_properties(test_kernels_vnni PROPERTIES RUNTIME_OUTPUT_DIRECTORY unit)
  target_compile_definitions(test_kernels_vnni PRIVATE EMULATED_VNNI)
  target_link_libraries(test_kernels_vnni PRIVATE test_support)
  add_test(NAME test_kernels_vnni COMMAND test_kernels_vnni)
endif()
