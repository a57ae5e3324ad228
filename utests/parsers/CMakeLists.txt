set(root ${PROJECT_SOURCE_DIR})
# The command and the driver are not libraries. The linker drops what the entries do not reach.
set(entries entries.c ${root}/cli/npy.c ${root}/cli/array.c ${root}/driver/cache.c ${root}/driver/object.c)
add_compile_definitions(${OPENCL_DEFINITIONS})
set_source_files_properties(${entries} seeds.c PROPERTIES INCLUDE_DIRECTORIES ${root}/api)

add_executable(parsers_mutation_test mutation_test.c seeds.c ${entries})
target_link_libraries(parsers_mutation_test PRIVATE utest_main cruller_api)
add_test(NAME parsers_mutation_test COMMAND parsers_mutation_test)
add_test(NAME parsers_fuzzers COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/fuzz.sh fuzzers 10 CONFIGURATIONS full)

option(CRULLER_FUZZERS "Build the parsers' libFuzzer targets with clang-22" OFF)
if(NOT CRULLER_FUZZERS)
  # For the compiler's warnings and for lint.
  add_library(parsers_fuzzer OBJECT fuzzer.c)
  target_compile_definitions(parsers_fuzzer PRIVATE PARSER=PARSER_loader)
  return()
endif()

# Only the parsers are compiled again. They come first in the link, and the rest is the usual build's.
set(patterns support/* isa/* object/* api/* ir/ir ir/parse* llvm_bridge/options sim/gen/decode)
list(TRANSFORM patterns REPLACE .+ ${root}/\\0.c)
file(GLOB_RECURSE parsers CONFIGURE_DEPENDS ${patterns})
list(FILTER parsers EXCLUDE REGEX "(write|write_info|timing|parallel)\\.c$")
set(CMAKE_C_COMPILER_LAUNCHER ${CMAKE_CURRENT_SOURCE_DIR}/with_clang.sh clang-22)
set(CMAKE_CXX_LINKER_LAUNCHER ${CMAKE_CURRENT_SOURCE_DIR}/with_clang.sh clang++-22)
add_library(fuzzed_parsers OBJECT ${entries} ${parsers})
target_link_libraries(fuzzed_parsers PUBLIC cruller_api)
target_compile_options(fuzzed_parsers PUBLIC -O1 -gline-tables-only -w -fno-sanitize-recover=all
                       -fsanitize=fuzzer-no-link,address,undefined)
target_link_options(fuzzed_parsers PUBLIC -fsanitize=fuzzer,address,undefined)

add_custom_target(fuzzers)
foreach(name loader rules code ir_text test_file npy options cache_entry)
  add_executable(fuzz_${name} fuzzer.c)
  target_compile_definitions(fuzz_${name} PRIVATE PARSER=PARSER_${name})
  target_link_libraries(fuzz_${name} PRIVATE fuzzed_parsers)
  add_dependencies(fuzzers fuzz_${name})
endforeach()
