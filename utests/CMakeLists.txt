pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)

add_library(utest_main STATIC main.c)
target_link_libraries(utest_main PUBLIC PkgConfig::CHECK)
target_compile_definitions(utest_main PUBLIC SOURCE_DIRECTORY="${PROJECT_SOURCE_DIR}")

# Each FOLDER/NAME_test.c is one Check program. The folder's other C files are its helpers.
function(cruller_add_suites folder)
  file(GLOB suites CONFIGURE_DEPENDS ${folder}/*_test.c)
  file(GLOB helpers CONFIGURE_DEPENDS ${folder}/*.c)
  list(FILTER helpers EXCLUDE REGEX "_test\\.c$")
  set(libraries utest_main ${ARGN})
  if(helpers)
    add_library(utest_${folder}_helpers STATIC ${helpers})
    target_link_libraries(utest_${folder}_helpers PUBLIC ${libraries})
    list(PREPEND libraries utest_${folder}_helpers)
  endif()
  foreach(suite ${suites})
    get_filename_component(name ${suite} NAME_WE)
    add_executable(${folder}_${name} ${suite})
    target_link_libraries(${folder}_${name} PRIVATE ${libraries})
    add_test(NAME ${folder}_${name} COMMAND ${folder}_${name})
  endforeach()
endfunction()

foreach(folder support isa object sim ir backend llvm_bridge api)
  if(TARGET cruller_${folder})
    cruller_add_suites(${folder} cruller_${folder})
  endif()
endforeach()
# The assemblers and compilers that stand as oracles there serve these too.
foreach(user utest_sim_helpers object_hsa_test api_visa_test)
  target_link_libraries(${user} PRIVATE utest_isa_helpers)
endforeach()
target_link_libraries(object_zebin_test PRIVATE utest_sim_helpers)
target_link_libraries(utest_backend_helpers PUBLIC utest_ir_helpers)

cruller_add_suites(stdlib cruller_api mpfr)
add_test(NAME stdlib_accuracy_million COMMAND stdlib_accuracy_test CONFIGURATIONS full)
set_tests_properties(stdlib_accuracy_million PROPERTIES ENVIRONMENT CRULLER_SAMPLES=1000000
                                                        TIMEOUT 14400)

# These run the command as a user does.
cruller_add_suites(cli cruller_support)
target_compile_definitions(utest_cli_helpers PUBLIC CRULLER_COMMAND="$<TARGET_FILE:cruller>")
add_dependencies(utest_cli_helpers cruller cruller_opencl)
add_test(NAME docs_sessions COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/docs/sessions.py --build ${PROJECT_BINARY_DIR})
set_tests_properties(docs_sessions PROPERTIES LABELS unsanitized) # bench/ scripts use build/
add_test(NAME docs_links COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/docs/links.py)
add_test(NAME docs_folders COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/docs/folders.py)

# This one has the command's handlers in it too, for the crashes that no input is known to cause.
cruller_add_suites(crash utest_cli_helpers cruller_crash)

# These reach the driver through the system's loader, and the library through its header.
cruller_add_suites(driver utest_cli_helpers OpenCL)
target_compile_definitions(utest_driver_helpers PUBLIC ${OPENCL_DEFINITIONS}
                           CRULLER_DRIVER="$<TARGET_FILE:cruller_opencl>")
cruller_add_suites(library Cruller::cruller Threads::Threads m)
add_subdirectory(${PROJECT_SOURCE_DIR}/examples examples)
add_test(NAME library_division_long COMMAND library_division_test CONFIGURATIONS full)
set_tests_properties(library_division_long PROPERTIES ENVIRONMENT DIVISION_PAIRS=10000000)
add_test(NAME library_endurance_long COMMAND library_endurance_test CONFIGURATIONS full)
add_test(NAME library_thread_sanitizer CONFIGURATIONS full
         COMMAND ${CMAKE_CTEST_COMMAND} --build-and-test ${PROJECT_SOURCE_DIR} thread_sanitizer
                 --build-generator ${CMAKE_GENERATOR} --build-noclean
                 --build-target library_endurance_test
                 --build-options "-DCMAKE_C_FLAGS=-fsanitize=thread -Wno-tsan" -DCMAKE_CXX_FLAGS=-fsanitize=thread
                 --test-command utests/library_endurance_test)
set_tests_properties(library_endurance_long library_thread_sanitizer PROPERTIES ENVIRONMENT BUILD_SCALE=10)

set_tests_properties(driver_allocation_test PROPERTIES LABELS unsanitized) # it replaces malloc

add_subdirectory(parsers)
add_subdirectory(fuzz)
add_subdirectory(intel_runtime)
add_subdirectory(compare)
add_subdirectory(packaging)
add_subdirectory(suites)
