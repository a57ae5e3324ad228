cmake_minimum_required(VERSION 3.25)
project(CrullerExamples LANGUAGES C)

if(NOT TARGET Cruller::cruller)
  find_package(Cruller REQUIRED)
endif()
find_package(PkgConfig REQUIRED)
pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)

add_executable(build_step build_step.c)
target_link_libraries(build_step PRIVATE Cruller::cruller)

add_executable(kernel_test kernel_test.c)
target_link_libraries(kernel_test PRIVATE Cruller::cruller PkgConfig::CHECK)

add_subdirectory(embedded)
