# Only files meant for an instruction set are compiled for it, so one binary runs on any CPU.
include(CheckCCompilerFlag)

file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS src/kernels/*.c)
if(NOT TENON_SANITIZE)
  set_property(SOURCE ${kernel_sources} APPEND PROPERTY COMPILE_OPTIONS -O3 -fno-trapping-math)
endif()

function(compile_kernels_with pattern)
  file(GLOB sources CONFIGURE_DEPENDS src/kernels/${pattern})
  set_property(SOURCE ${sources} APPEND PROPERTY COMPILE_OPTIONS ${ARGN})
endfunction()

# Most of its loops are a load, one operation and a store.
if(NOT TENON_SANITIZE)
  compile_kernels_with(portable/map_float.c -funroll-loops)
endif()

function(leave_out_of_library regex)
  get_property(sources TARGET tenon_objects PROPERTY SOURCES)
  list(FILTER sources EXCLUDE REGEX "${regex}")
  set_property(TARGET tenon_objects PROPERTY SOURCES ${sources})
endfunction()

# The compiler is asked, because a 64-bit kernel often runs a 32-bit system.
include(CheckSymbolExists)
check_symbol_exists(__x86_64__ "" TENON_X86_64)
check_symbol_exists(__AARCH64EL__ "" TENON_AARCH64)

if(TENON_X86_64)
  leave_out_of_library(/src/kernels/arm/)
  check_c_compiler_flag(-mavxvnni TENON_DOT_PRODUCTS)
  # A loop that spans one more cache line can cost a fifth of its speed on a shared core.
  compile_kernels_with(x86/*.c -mavx2 -mfma -falign-loops=64)
  compile_kernels_with(x86/*_avxvnni.c -mavxvnni)
  compile_kernels_with(x86/*_avx512vnni.c -mavx512vl -mavx512vnni)

  # The portable kernels once more, vectorised by the compiler: tn_NAME becomes tn_NAME_avx2.
  file(GLOB portable_sources CONFIGURE_DEPENDS src/kernels/portable/*.c)
  add_library(tenon_avx2 OBJECT ${portable_sources})
  target_compile_options(tenon_avx2 PRIVATE -mavx2 -mfma)
  foreach(source ${portable_sources})
    get_filename_component(name ${source} NAME_WE)
    set_property(SOURCE ${source} APPEND PROPERTY COMPILE_DEFINITIONS
                 "$<$<STREQUAL:$<TARGET_PROPERTY:NAME>,tenon_avx2>:tn_${name}=tn_${name}_avx2>")
  endforeach()
  list(APPEND core_objects $<TARGET_OBJECTS:tenon_avx2>)
elseif(TENON_AARCH64)
  leave_out_of_library(/src/kernels/x86/)
  check_c_compiler_flag(-march=armv8.2-a+i8mm TENON_DOT_PRODUCTS)
  compile_kernels_with(arm/*_dotprod.c -march=armv8.2-a+dotprod)
  compile_kernels_with(arm/*_i8mm.c -march=armv8.2-a+i8mm)
  # Scheduling before registers are allocated hoists loads until the tiles spill.
  compile_kernels_with(arm/*.c $<$<C_COMPILER_ID:GNU>:-fno-schedule-insns>)
else()
  leave_out_of_library("/src/kernels/(arm|x86)/")
endif()

# An older compiler builds AVX2 or plain NEON alone.
if(NOT TENON_DOT_PRODUCTS)
  leave_out_of_library("/src/kernels/.*(vnni|dotprod|i8mm)\\.c$")
  file(GLOB choosers src/base/cpu.c src/kernels/job.c src/kernels/*/sets.c)
  set_property(SOURCE ${choosers} APPEND PROPERTY COMPILE_DEFINITIONS TN_NO_DOT_PRODUCTS)
endif()
