# The extension module tenon._native. `make python` builds it; a plain build does not.
find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
  return()
endif()

file(GLOB python_sources CONFIGURE_DEPENDS python/native/*.c)
add_library(tenon_python MODULE EXCLUDE_FROM_ALL ${python_sources})
target_link_libraries(tenon_python PRIVATE tenon_tools Python::Module)
target_compile_definitions(tenon_python PRIVATE Py_LIMITED_API=0x030B0000)
set_target_properties(tenon_python PROPERTIES PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so)
