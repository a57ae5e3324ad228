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

function(cruller_add_programs target group count)
  cruller_add_keeping_test(
    ${target}_${group} ${target} ${ARGN}
    COMMAND ${PROJECT_SOURCE_DIR}/bench/programs.py compile ${group} --expect ${count}
            --folder ${PROJECT_BINARY_DIR}/programs --cruller $<TARGET_FILE:cruller> -t ${target} --verify)
  set_tests_properties(${target}_${group} PROPERTIES RESOURCE_LOCK ${group}_download)
endfunction()

