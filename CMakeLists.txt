cmake_minimum_required(VERSION 3.25)
project(Cruller VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "OpenCL C compiler and simulators for Intel Gen and AMDGPU")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(
  -Wall -Wextra -Werror -ffunction-sections -fdata-sections
  # Constant folding and the simulators need each float operation rounded as written.
  -ffp-contract=off
  "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes;-Wshadow;-Wvla>")
add_link_options(-B/usr/lib/llvm-22/bin -fuse-ld=lld LINKER:--gc-sections)
include_directories(${PROJECT_SOURCE_DIR})

option(CRULLER_SANITIZE "Build with ASan and UBSan" OFF)
if(CRULLER_SANITIZE)
  # Not the C++: LLVM's headers would poison memory that its own archives never make usable again.
  # The checks mislead gcc's warnings.
  set(CMAKE_C_FLAGS_RELEASE "-O1 -g1 -w -fPIC -fno-omit-frame-pointer -fno-sanitize-recover=all")
  string(APPEND CMAKE_C_FLAGS " -fsanitize=address,undefined")
  add_link_options(-fsanitize=address,undefined)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
include(GNUInstallDirs)
include(cmake/folder.cmake)
include(cmake/CrullerKernels.cmake)

# For all that uses OpenCL's headers.
set(OPENCL_DEFINITIONS CL_TARGET_OPENCL_VERSION=300)
foreach(version 1_0 1_1 1_2 2_0 2_1 2_2)
  list(APPEND OPENCL_DEFINITIONS CL_USE_DEPRECATED_OPENCL_${version}_APIS)
endforeach()

foreach(folder support isa object sim ir backend stdlib llvm_bridge api driver cli bench packaging)
  add_subdirectory(${folder})
endforeach()

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(utests)
endif()
