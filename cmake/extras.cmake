# What this checkout builds for itself, and a project that includes Tenon does not.

add_executable(classify examples/classify.c)
target_link_libraries(classify PRIVATE tenon)

# The benchmark loads the whole public interface from this module.
add_library(tenon_bench MODULE bench/repeat.c)
set_target_properties(tenon_bench PROPERTIES PREFIX "")
target_link_libraries(tenon_bench PRIVATE -Wl,--whole-archive tenon -Wl,--no-whole-archive)
