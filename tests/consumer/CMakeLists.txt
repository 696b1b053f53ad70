# A user's project. With TENON_SOURCE it includes Tenon's sources; without, it finds the package.
cmake_minimum_required(VERSION 3.16)
project(consumer LANGUAGES C)

if(TENON_SOURCE)
  add_subdirectory(${TENON_SOURCE} tenon)
else()
  find_package(tenon 0.1 REQUIRED)
  if(NOT COMMAND tenon_add_model)
    message(FATAL_ERROR "the package lacks tenon_add_model")
  endif()
endif()

foreach(kind tenon static shared)
  add_executable(with_${kind} main.c)
  target_link_libraries(with_${kind} PRIVATE tenon::${kind})
endforeach()
