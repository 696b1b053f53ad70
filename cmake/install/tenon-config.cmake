# find_package(tenon) gives tenon::static, tenon::shared, and tenon::tenon, which is the one that
# BUILD_SHARED_LIBS asks for. It also gives the function tenon_add_model.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/tenon-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/tenon_add_model.cmake")

if(NOT TARGET tenon::tenon)
  add_library(tenon::tenon INTERFACE IMPORTED)
  if(BUILD_SHARED_LIBS)
    target_link_libraries(tenon::tenon INTERFACE tenon::shared)
  else()
    target_link_libraries(tenon::tenon INTERFACE tenon::static)
  endif()
endif()
