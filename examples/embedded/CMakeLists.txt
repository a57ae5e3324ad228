cmake_minimum_required(VERSION 3.25)
project(EmbeddedKernels LANGUAGES C)
enable_testing()

if(NOT TARGET Cruller::cruller)
  find_package(Cruller REQUIRED)
endif()

cruller_add_kernels(filters SOURCES kernels/scale.cl kernels/negate.cl TARGETS skl gfx1100
                    OPTIONS -I include -g)
cruller_add_kernel_tests(filters SOURCES kernels/scale.cl kernels/negate.cl TARGETS skl gfx1100
                         OPTIONS -I include --check all)

add_executable(list_kernels list_kernels.c)
target_link_libraries(list_kernels PRIVATE filters Cruller::cruller)
