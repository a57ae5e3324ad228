add_executable(bench_cost cost.c)

add_executable(bench_launch launch.c)
target_compile_definitions(bench_launch PRIVATE ${OPENCL_DEFINITIONS})
target_link_libraries(bench_launch PRIVATE OpenCL)
add_dependencies(bench_launch cruller cruller_opencl)

set_target_properties(bench_cost bench_launch PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
