# Compiling, embedding and testing kernels in a CMake project; see docs/build-systems.md.
# Cruller runs in the current source folder and is given relative paths, so that __FILE__ and line
# tables do not depend on where the project lies.
cmake_policy(PUSH)
cmake_policy(VERSION 3.21...3.25)

macro(_cruller_parse_arguments)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "SOURCES;TARGETS;OPTIONS")
  if(DEFINED given_UNPARSED_ARGUMENTS OR NOT DEFINED given_SOURCES)
    message(FATAL_ERROR "${CMAKE_CURRENT_FUNCTION} takes a name, then SOURCES, TARGETS and OPTIONS")
  endif()
endmacro()

# Makes `source` relative if it lies in the project, and sets `path` and `stem`.
macro(_cruller_locate_source)
  cmake_path(ABSOLUTE_PATH source NORMALIZE OUTPUT_VARIABLE path)
  cmake_path(GET path STEM LAST_ONLY stem)
  cmake_path(IS_PREFIX CMAKE_SOURCE_DIR "${path}" is_in_project)
  if(is_in_project)
    cmake_path(RELATIVE_PATH path OUTPUT_VARIABLE source)
  endif()
endmacro()

# cruller_add_kernels(NAME SOURCES FILE... TARGETS TARGET... [OPTIONS WORD...])
# Makes the static library NAME and its header NAME.h, with a binary for each file and target.
function(cruller_add_kernels name)
  _cruller_parse_arguments()
  if(NOT DEFINED given_TARGETS)
    message(FATAL_ERROR "cruller_add_kernels needs TARGETS; see `cruller targets`")
  endif()
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  set(extension cpp)
  if("C" IN_LIST languages)
    set(extension c)
  endif()
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.kernels")
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/CrullerEmbed.cmake")
  string(MAKE_C_IDENTIFIER "${name}" prefix)
  set(symbols "")
  set(embedded "")
  foreach(source IN LISTS given_SOURCES)
    _cruller_locate_source()
    foreach(target IN LISTS given_TARGETS)
      string(REPLACE "+" "_on" symbol "${target}") # or xnack+ and xnack- would be one name
      string(MAKE_C_IDENTIFIER "${name}_${stem}_${symbol}" symbol)
      if(symbol IN_LIST symbols)
        message(FATAL_ERROR "cruller_add_kernels: two binaries would be named ${symbol}")
      endif()
      set(base "${folder}/${symbol}")
      add_custom_command(
        OUTPUT "${base}.${extension}"
        BYPRODUCTS "${base}.bin"
        COMMAND Cruller::command compile -t "${target}" ${given_OPTIONS}
                -MD -MF "${base}.d" -o "${base}.bin" "${source}"
        COMMAND "${CMAKE_COMMAND}" "-Dbase=${base}" "-Dextension=${extension}" "-Dlibrary=${name}"
                "-Dsource=${path}" "-Dprogram=${stem}" "-Dtarget=${target}"
                "-Dworking_folder=${CMAKE_CURRENT_SOURCE_DIR}" -P "${script}"
        DEPENDS "${path}" Cruller::command "${script}"
        DEPFILE "${base}.d"
        WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
        COMMENT "Compiling ${source} for ${target}"
        COMMAND_EXPAND_LISTS VERBATIM)
      list(APPEND symbols ${symbol})
      list(APPEND embedded "${base}.${extension}")
    endforeach()
  endforeach()

  list(JOIN symbols ";\nextern const struct cruller_binary " declarations)
  list(JOIN symbols ",\n    &" addresses)
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/CrullerKernels.h.in" "${folder}/${name}.h" @ONLY)
  file(CONFIGURE OUTPUT "${folder}/${prefix}.${extension}" @ONLY CONTENT [[
#include "@name@.h"

const struct cruller_binary *const @prefix@_binaries[] = {
    &@addresses@,
    NULL};
]])
  add_library(${name} STATIC "${folder}/${prefix}.${extension}" ${embedded})
  target_include_directories(${name} PUBLIC "$<BUILD_INTERFACE:${folder}>")
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF)
endfunction()

# cruller_add_kernel_tests(NAME SOURCES FILE... [TARGETS TARGET...] [OPTIONS WORD...])
# Adds the test NAME.STEM.TARGET for each file and target; with no TARGETS, NAME.STEM runs on all.
function(cruller_add_kernel_tests name)
  _cruller_parse_arguments()
  foreach(source IN LISTS given_SOURCES)
    _cruller_locate_source()
    if(NOT DEFINED given_TARGETS)
      _cruller_add_test("${name}.${stem}" ${given_OPTIONS} "${source}")
    endif()
    foreach(target IN LISTS given_TARGETS)
      _cruller_add_test("${name}.${stem}.${target}" -t "${target}" ${given_OPTIONS} "${source}")
    endforeach()
  endforeach()
endfunction()

function(_cruller_add_test test)
  # CTest cannot read other names in a project that asks for a CMake before 3.19.
  string(REGEX REPLACE "[^A-Za-z0-9_.:+-]" "_" test "${test}")
  add_test(NAME "${test}" COMMAND Cruller::command test ${ARGN}
           WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" COMMAND_EXPAND_LISTS)
  set_tests_properties("${test}" PROPERTIES LABELS cruller
                       SKIP_REGULAR_EXPRESSION "\n0 passed, 0 failed, [1-9]")
endfunction()

cmake_policy(POP)
