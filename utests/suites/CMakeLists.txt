# Whole suites, run through the command. Those marked FULL run only under `ctest -C full`.
set(runner ${CMAKE_CURRENT_SOURCE_DIR}/run.py --cruller $<TARGET_FILE:cruller> --jobs 1
           --cache ${PROJECT_BINARY_DIR}/vendor)

function(cruller_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test FULL "" COMMAND)
  if(test_FULL)
    set(configurations CONFIGURATIONS full)
  endif()
  add_test(NAME ${name} COMMAND ${test_COMMAND} ${configurations})
endfunction()

# A test whose command saves the binaries that it makes in the folder that --keep names, and one
# more that gives each of them to the vendor's assembler and, on Gen, to Intel's runtime.
function(cruller_add_keeping_test name target)
  cmake_parse_arguments(PARSE_ARGV 2 test "" "" COMMAND)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name})
  cruller_add_test(${name} ${test_UNPARSED_ARGUMENTS} COMMAND ${test_COMMAND} --keep=${folder})
  cruller_add_test(${name}_oracles ${test_UNPARSED_ARGUMENTS}
                   COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/round_trip.py
                           --intel-runtime $<TARGET_FILE:intel_runtime_load> ${target} ${folder})
  set_tests_properties(${name} PROPERTIES FIXTURES_SETUP ${name})
  set_tests_properties(${name}_oracles PROPERTIES FIXTURES_REQUIRED ${name})
endfunction()

# `counts` is PASSED,SKIPPED,EXCEPTED. The suite runs once at each width, with any OPTIONS.
function(cruller_add_suite target suite counts)
  cmake_parse_arguments(PARSE_ARGV 3 suite "" "" "WIDTHS;OPTIONS")
  if(NOT suite_WIDTHS)
    set(suite_WIDTHS chosen)
  endif()
  foreach(width ${suite_WIDTHS})
    set(options ${suite_OPTIONS})
    if(NOT width STREQUAL chosen)
      list(APPEND options --simd=${width})
    endif()
    string(REGEX REPLACE "[-=;]+" _ name "${target}-${suite}${options}")
    cruller_add_keeping_test(${name} ${target} ${suite_UNPARSED_ARGUMENTS}
                             COMMAND ${runner} --expect ${counts} ${target} ${suite} ${options})
  endforeach()
endfunction()

function(cruller_add_vendor_suite target suite counts)
  string(REPLACE - _ name "${target}-${suite}-vendor")
  cruller_add_test(${name} ${ARGN} COMMAND ${runner} --vendor --expect ${counts} ${target} ${suite})
endfunction()

function(cruller_add_application target application counts)
  string(REPLACE - _ name "${target}-${application}-driver")
  cruller_add_test(${name} ${ARGN}
                   COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/applications.py --cruller $<TARGET_FILE:cruller>
                           --expect ${counts} ${target} ${application})
endfunction()

function(cruller_add_programs target group count)
  cruller_add_keeping_test(
    ${target}_${group} ${target} ${ARGN}
    COMMAND ${PROJECT_SOURCE_DIR}/bench/programs.py compile ${group} --expect ${count}
            --folder ${PROJECT_BINARY_DIR}/programs --cruller $<TARGET_FILE:cruller> -t ${target} --verify)
  set_tests_properties(${target}_${group} PROPERTIES RESOURCE_LOCK ${group})
endfunction()

# Every test in kernels/ passes, and none is skipped.
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/*.cl)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernels})
set(kernel_tests)
foreach(kernel ${kernels})
  file(STRINGS ${kernel} sections REGEX "^\\[test\\]$")
  list(APPEND kernel_tests ${sections})
endforeach()
list(LENGTH kernel_tests kernel_count)

set(widths 8 16 32)
cruller_add_suite(skl kernels ${kernel_count},0,0 WIDTHS chosen ${widths})
cruller_add_suite(skl kernels ${kernel_count},0,0 WIDTHS ${widths} OPTIONS --force-spill)
cruller_add_suite(skl piglit-build 21,0,1)
cruller_add_suite(skl piglit-execute 1286,7,8 WIDTHS chosen ${widths})
cruller_add_suite(skl piglit-execute 1286,7,8 FULL WIDTHS ${widths} OPTIONS --force-spill)
cruller_add_suite(skl piglit-generated 2735,0,44)
cruller_add_suite(skl piglit-generated 2735,0,44 FULL WIDTHS ${widths})
cruller_add_vendor_suite(skl hard 19,0,1)
cruller_add_vendor_suite(skl piglit-execute 1284,1,12 FULL)
cruller_add_vendor_suite(skl piglit-generated 2741,0,38 FULL)
cruller_add_test(skl_stateless_vendor FULL
                 COMMAND ${runner} --vendor --vendor-option=-cl-intel-greater-than-4GB-buffer-required
                         --expect 1303,1,13 skl hard piglit-execute)

cruller_add_vendor_suite(tgllp hard 18,0,2)
cruller_add_vendor_suite(tgllp piglit-execute 1260,1,14 FULL)
cruller_add_vendor_suite(tgllp piglit-generated 2558,0,63 FULL)
cruller_add_suite(tgllp kernels ${kernel_count},0,0)
cruller_add_suite(tgllp kernels ${kernel_count},0,0 OPTIONS --force-spill)
cruller_add_suite(tgllp kernels ${kernel_count},0,0 FULL WIDTHS ${widths})
cruller_add_suite(tgllp kernels ${kernel_count},0,0 FULL WIDTHS ${widths} OPTIONS --force-spill)
cruller_add_suite(tgllp piglit-build 20,0,2)
cruller_add_suite(tgllp piglit-execute 1262,32,7)
cruller_add_suite(tgllp piglit-execute 1262,32,7 FULL WIDTHS ${widths})
cruller_add_suite(tgllp piglit-execute 1262,32,7 FULL WIDTHS ${widths} OPTIONS --force-spill)
cruller_add_suite(tgllp piglit-generated 2554,183,42)
cruller_add_suite(tgllp piglit-generated 2554,183,42 FULL WIDTHS ${widths})

cruller_add_suite(gfx900 kernels ${kernel_count},0,0)
cruller_add_suite(gfx900 kernels ${kernel_count},0,0 OPTIONS --force-spill)
cruller_add_suite(gfx900 piglit-build 21,0,1)
cruller_add_suite(gfx900 piglit-execute 1287,1,13)
cruller_add_suite(gfx900 piglit-execute 1287,1,13 FULL OPTIONS --force-spill)
cruller_add_suite(gfx900 piglit-generated 2735,0,44)
cruller_add_vendor_suite(gfx900 hard 18,0,2)
cruller_add_vendor_suite(gfx900 piglit-execute 1280,1,14 FULL)
cruller_add_vendor_suite(gfx900 piglit-generated 2735,0,44 FULL)

foreach(target skl tgllp gfx900)
  cruller_add_programs(${target} hashcat 13)
  cruller_add_programs(${target} darktable 36)
endforeach()

foreach(target skl gfx900)
  cruller_add_application(${target} clinfo 2,0,0)
  cruller_add_application(${target} piglit-api 46,1,3)
  cruller_add_application(${target} clblast-axpy 180,0,0 FULL)
  cruller_add_application(${target} clblast-dot 108,0,0 FULL)
  cruller_add_application(${target} clblast-gemv 1296,432,0 FULL)
  cruller_add_application(${target} clblast-gemm 3468,4212,0 FULL)
  cruller_add_application(${target} pyopencl-array 156,6,0 FULL)
  cruller_add_application(${target} pyopencl-clmath 24,6,0 FULL)
  cruller_add_application(${target} pyopencl-algorithm 55,0,0 FULL)
  cruller_add_application(${target} hashcat 3,0,0 FULL)
  cruller_add_application(${target} darktable 37,0,0 FULL)
endforeach()
cruller_add_application(tgllp clinfo 2,0,0)
cruller_add_application(aml piglit-api 46,1,3 FULL)
cruller_add_application(dg1 clinfo 2,0,0)
cruller_add_application(tgllp piglit-api 46,1,3)
cruller_add_application(tgllp piglit-programs 596,34,32 FULL)
cruller_add_application(tgllp clblast-axpy 108,0,0 FULL)
cruller_add_application(tgllp clblast-dot 72,0,0 FULL)
cruller_add_application(tgllp hashcat 3,0,0 FULL)
cruller_add_application(tgllp darktable 37,0,0 FULL)
cruller_add_application(skl piglit-programs 623,6,33 FULL)
cruller_add_application(gfx900 piglit-programs 624,4,34 FULL)
