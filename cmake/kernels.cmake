# Only files meant for an instruction set are compiled for it, so one binary runs on any CPU.
include(CheckCCompilerFlag)

file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS src/kernels/*.c)
# These pass over all of a model's weights, or fill large tables, while it loads.
set(loading_sources src/lower/lite/layers/float.c src/lower/lite/recurrent/gate_functions.c
                    src/plan/match/conv.c src/reference/ops/cast.c src/reference/runs.c)
if(NOT TENON_SANITIZE)
  set_property(SOURCE ${kernel_sources} ${loading_sources} APPEND PROPERTY COMPILE_OPTIONS -fno-trapping-math
               $<$<NOT:$<OR:$<CONFIG:Debug>,$<BOOL:$<TARGET_PROPERTY:EMULATED>>>>:-O3>)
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

# The bodies of src/kernels/vector, and those of them that vector/loops.def gives to a family.
file(GLOB vector_sources CONFIGURE_DEPENDS src/kernels/vector/*.c)
file(GLOB products_sources CONFIGURE_DEPENDS src/kernels/vector/products/*.c)
file(GLOB permutes_sources CONFIGURE_DEPENDS src/kernels/vector/permutes/*.c)
file(GLOB portable_sources CONFIGURE_DEPENDS src/kernels/portable/*.c)
list(APPEND vector_sources ${products_sources} ${permutes_sources})
leave_out_of_library(/src/kernels/vector/)

# Compiles SOURCES once more, with OPTIONS. Their functions' names end in the set's.
function(add_instruction_set set)
  cmake_parse_arguments(PARSE_ARGV 1 "" "" TARGET "SOURCES;OPTIONS")
  if(NOT _TARGET)
    set(_TARGET tenon_${set})
  endif()
  add_library(${_TARGET} OBJECT ${_SOURCES})
  target_include_directories(${_TARGET} PRIVATE include src)
  target_compile_options(${_TARGET} PRIVATE ${_OPTIONS})
  target_compile_definitions(${_TARGET} PRIVATE TN_SET=${set})
  set_target_properties(${_TARGET} PROPERTIES SUFFIX_OF_NAMES _${set} EXPORT_COMPILE_COMMANDS OFF)
  set(core_objects ${core_objects} $<TARGET_OBJECTS:${_TARGET}> PARENT_SCOPE)
endfunction()

foreach(source ${portable_sources})
  get_filename_component(name ${source} NAME_WE)
  set_property(SOURCE ${source} APPEND PROPERTY COMPILE_DEFINITIONS
               "tn_${name}=tn_${name}$<TARGET_PROPERTY:SUFFIX_OF_NAMES>")
endforeach()

if(TENON_X86_64)
  check_c_compiler_flag(-mavxvnni TENON_DOT_PRODUCTS)
  # A loop that spans one more cache line can cost a fifth of its speed on a shared core.
  set_property(SOURCE ${vector_sources} APPEND PROPERTY COMPILE_OPTIONS -falign-loops=64)
  set(avx2 -mavx2 -mfma)
  set(avx512 ${avx2} -mbmi2 -mavx512bw -mavx512dq -mavx512vl -mavx512vnni -mavx512bf16
             -mprefer-vector-width=512)
  add_instruction_set(avx2 SOURCES ${vector_sources} ${portable_sources} OPTIONS ${avx2})
  if(TENON_DOT_PRODUCTS)
    add_instruction_set(avxvnni SOURCES ${products_sources} OPTIONS ${avx2} -mavxvnni)
    add_instruction_set(avx512 SOURCES ${vector_sources} ${portable_sources} OPTIONS ${avx512})
    add_instruction_set(avx512vbmi SOURCES ${permutes_sources} OPTIONS ${avx512} -mavx512vbmi)
  endif()
elseif(TENON_AARCH64)
  check_c_compiler_flag(-march=armv8.2-a+i8mm TENON_DOT_PRODUCTS)
  # Scheduling before registers are allocated hoists loads until the tiles spill.
  set(neon $<$<C_COMPILER_ID:GNU>:-fno-schedule-insns>)
  add_instruction_set(neon SOURCES ${vector_sources} OPTIONS ${neon})
  if(TENON_DOT_PRODUCTS)
    add_instruction_set(dotprod SOURCES ${products_sources} OPTIONS ${neon} -march=armv8.2-a+dotprod)
    add_instruction_set(i8mm SOURCES ${products_sources}
                        OPTIONS ${neon} -march=armv8.2-a+dotprod+i8mm)
  endif()
endif()

# An older compiler builds AVX2 or plain NEON alone.
file(GLOB choosers src/base/cpu.c src/kernels/job.c src/kernels/sets.c)
if(NOT TENON_DOT_PRODUCTS)
  set_property(SOURCE ${choosers} APPEND PROPERTY COMPILE_DEFINITIONS TN_NO_DOT_PRODUCTS)
endif()
