pkg_check_modules(OPENCL REQUIRED IMPORTED_TARGET OpenCL)

add_library(utest_intel_runtime STATIC runtime.c)
target_link_libraries(utest_intel_runtime PUBLIC cruller_object PkgConfig::OPENCL)

# intel_runtime_load ZEBIN... has Intel's runtime load each file and enqueue all of its kernels.
add_executable(intel_runtime_load load.c)
target_link_libraries(intel_runtime_load PRIVATE utest_intel_runtime)

add_executable(intel_runtime_launch_test launch_test.c)
target_link_libraries(intel_runtime_launch_test PRIVATE utest_intel_runtime utest_sim_helpers)
add_test(NAME intel_runtime_launch_test COMMAND intel_runtime_launch_test)

add_executable(intel_runtime_platforms_test platforms_test.c)
target_link_libraries(intel_runtime_platforms_test PRIVATE utest_intel_runtime utest_main)
target_compile_definitions(intel_runtime_platforms_test
                           PRIVATE DRIVER_PATH="$<TARGET_FILE:cruller_opencl>")
add_dependencies(intel_runtime_platforms_test cruller_opencl)
add_test(NAME intel_runtime_platforms_test COMMAND intel_runtime_platforms_test)

# Intel's runtime opens a library with RTLD_DEEPBIND, which ASan refuses.
set_tests_properties(intel_runtime_launch_test intel_runtime_platforms_test PROPERTIES LABELS unsanitized)
