pkg_check_modules(OPENCL REQUIRED IMPORTED_TARGET OpenCL)
add_executable(compare_kernels main.c generate.c pocl.c simulate.c)
target_link_libraries(compare_kernels PRIVATE cruller_sim PkgConfig::OPENCL m)

foreach(target skl gfx900)
  add_test(NAME darktable_${target} CONFIGURATIONS full
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/darktable.py --cruller $<TARGET_FILE:cruller>
                   --tool $<TARGET_FILE:compare_kernels> --cache ${PROJECT_BINARY_DIR}/vendor
                   --folder ${PROJECT_BINARY_DIR}/programs ${target})
  set_tests_properties(darktable_${target} PROPERTIES RESOURCE_LOCK darktable TIMEOUT 7200)
endforeach()
