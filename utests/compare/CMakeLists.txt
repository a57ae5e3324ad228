pkg_check_modules(OPENCL REQUIRED IMPORTED_TARGET OpenCL)
add_library(kernel_trials STATIC generate.c outcome.c simulate.c)
target_link_libraries(kernel_trials PUBLIC cruller_sim m)
add_executable(compare_kernels main.c pocl.c)
target_link_libraries(compare_kernels PRIVATE kernel_trials PkgConfig::OPENCL)
add_executable(measure_kernels measure.c)
target_link_libraries(measure_kernels PRIVATE kernel_trials)
add_executable(record_clblast record_clblast.c)
target_link_libraries(record_clblast PRIVATE clblast PkgConfig::OPENCL)
set_target_properties(record_clblast PROPERTIES ENABLE_EXPORTS ON C_VISIBILITY_PRESET default)

add_test(NAME code_quality
         COMMAND ${PROJECT_SOURCE_DIR}/bench/quality.py --build ${PROJECT_BINARY_DIR} --targets skl
                 --groups own)

foreach(target skl gfx900)
  add_test(NAME darktable_${target} CONFIGURATIONS full
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/darktable.py --cruller $<TARGET_FILE:cruller>
                   --tool $<TARGET_FILE:compare_kernels> --cache ${PROJECT_BINARY_DIR}/vendor
                   --folder ${PROJECT_BINARY_DIR}/programs ${target})
  set_tests_properties(darktable_${target} PROPERTIES RESOURCE_LOCK darktable TIMEOUT 7200)
endforeach()
