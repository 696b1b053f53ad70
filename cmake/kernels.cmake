# Only files meant for an instruction set are compiled for it, so one binary runs on any CPU.
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS src/kernels/*.c)
if(NOT TENON_SANITIZE)
  set_property(SOURCE ${kernel_sources} APPEND PROPERTY COMPILE_OPTIONS -O3 -fno-trapping-math)
endif()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  file(GLOB avx2_sources CONFIGURE_DEPENDS src/kernels/x86/*_avx2.c)
  set_property(SOURCE ${avx2_sources} APPEND PROPERTY COMPILE_OPTIONS -mavx2 -mfma)

  # The portable kernels once more, vectorised by the compiler: tn_NAME becomes tn_NAME_avx2.
  file(GLOB portable_sources CONFIGURE_DEPENDS src/kernels/portable/*.c)
  add_library(tenon_avx2 OBJECT ${portable_sources})
  target_compile_options(tenon_avx2 PRIVATE -mavx2 -mfma)
  foreach(source ${portable_sources})
    get_filename_component(name ${source} NAME_WE)
    set_property(SOURCE ${source} APPEND PROPERTY COMPILE_DEFINITIONS
                 "$<$<STREQUAL:$<TARGET_PROPERTY:NAME>,tenon_avx2>:tn_${name}=tn_${name}_avx2>")
  endforeach()
  target_sources(tenon PRIVATE $<TARGET_OBJECTS:tenon_avx2>)
else()
  list(FILTER core_sources EXCLUDE REGEX "/src/kernels/x86/")
  set_property(TARGET tenon PROPERTY SOURCES ${core_sources})
endif()
